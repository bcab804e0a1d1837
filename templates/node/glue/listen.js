// Loaded before faas-js-runtime, which always listens on "::". That fails on a machine without IPv6, and would
// open a local run to the whole network. With this it listens on the host of LISTEN_ADDRESS, else on all there are.
"use strict";

const { Server } = require("node:net");

const host = process.env.LISTEN_ADDRESS?.replace(/:\d*$/, "").replace(/^\[|\]$/g, "");
const listen = Server.prototype.listen;

/** @param {any[]} settings */
Server.prototype.listen = function (...settings) {
  if (settings[0]?.host === "::") {
    settings[0] = { ...settings[0], host: host === "::" ? undefined : host };
  }
  return Reflect.apply(listen, this, settings);
};
