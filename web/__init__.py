"""What is served over HTTP: `/mcp`, the console, sign-in and OAuth."""
