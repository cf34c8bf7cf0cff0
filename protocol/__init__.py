"""MCP: messages in and out, tools from typed functions, and transports. Knows no desk.

To learn the protocol, read in this order:

    messages    JSON-RPC 2.0
    schema      a Python type's JSON Schema, and its parser
    catalog     tools, resources and prompts from typed functions
    exchange    one request, and how each era says who is asking
    dispatch    the table of methods, and how a reply becomes a stream
    listing     discovery, lists, pages and completion
    tools       a tool call, with its forms, links and tasks
    questions   asking the client, in both eras
    tasks       work that outlasts its request
    watching    subscriptions
    sessions    what the older revisions remember
    http        Streamable HTTP, with `headers`
    stdio       lines in and out
"""
