// Loaded before faas-js-runtime, to mend two things about its server.
"use strict";

const { Server } = require("node:http");

const host = process.env.LISTEN_ADDRESS?.replace(/:\d*$/, "").replace(/^\[|\]$/g, "");
const listen = Server.prototype.listen;

/**
 * The runtime exits at once on SIGTERM, and abandons the requests in flight.
 * @param {Server} server
 */
function drainBeforeExit(server) {
  const handlers = process.listeners("SIGTERM");
  process.removeAllListeners("SIGTERM");
  process.once("SIGTERM", () => {
    setInterval(() => server.closeIdleConnections(), 50).unref();
    server.close(() => handlers.forEach((handler) => handler("SIGTERM")));
  });
}

/**
 * The runtime always listens on "::", which fails without IPv6 and would open a local run to the network.
 * @param {any[]} settings
 */
Server.prototype.listen = function (...settings) {
  if (settings[0]?.host === "::") {
    settings[0] = { ...settings[0], host: host === "::" ? undefined : host };
    drainBeforeExit(this);
  }
  return Reflect.apply(listen, this, settings);
};
