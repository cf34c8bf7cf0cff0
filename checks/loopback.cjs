// The suite's mock servers name no address, and so would listen on every interface.
const server = require("node:net").Server.prototype;
const listen = server._listen2;
server._listen2 = function (host, port, family, ...rest) {
  return listen.call(this, host || "127.0.0.1", port, host ? family : 4, ...rest);
};
