// As much of STOMP 1.2 over WebSocket as a page that only listens needs. For more, use stomp.js
// from npm. Waybill sends each frame in a WebSocket message of its own.

const ESCAPES = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", ":": "\\c" };
const UNESCAPES = Object.fromEntries(Object.entries(ESCAPES).map(([plain, code]) => [code, plain]));

function encode(command, headers) {
  const escape = (text) =>
    command === "CONNECT" ? text : text.replace(/[\\\n\r:]/g, (plain) => ESCAPES[plain]);
  const lines = Object.entries(headers).map(([name, value]) => `${name}:${escape(value)}\n`);
  return `${command}\n${lines.join("")}\n\0`;
}

function decode(data) {
  const text = typeof data === "string" ? data : new TextDecoder().decode(data);
  const end = text.indexOf("\n\n");
  const [command, ...lines] = text.slice(0, end).split("\n");
  const headers = new Map();
  // Of a repeated header, the first counts.
  for (const line of lines.reverse()) {
    const [name, ...value] = line.split(":");
    headers.set(name, value.join(":").replace(/\\./g, (code) => UNESCAPES[code] ?? code));
  }
  return { command, headers, body: text.slice(end + 2, text.lastIndexOf("\0")) };
}

// Subscribes to the destinations, and returns a function that ends it all. A message's
// "subscription" header is its destination's place in the list.
export function listen({ url, login, passcode, destinations, onReady, onMessage, onClose }) {
  const socket = new WebSocket(url, "v12.stomp");
  const send = (command, headers) => socket.send(encode(command, headers));
  let refusal;
  let unconfirmed = destinations.length;
  socket.binaryType = "arraybuffer";
  socket.onopen = () => send("CONNECT", { "accept-version": "1.2", host: "/", login, passcode });
  socket.onclose = () => onClose(refusal);
  socket.onmessage = ({ data }) => {
    const frame = decode(data);
    if (frame.command === "CONNECTED") {
      for (const [place, destination] of destinations.entries()) {
        send("SUBSCRIBE", { id: `${place}`, receipt: `${place}`, destination });
      }
    } else if (frame.command === "RECEIPT" && --unconfirmed === 0) {
      onReady();
    } else if (frame.command === "MESSAGE") {
      onMessage(frame);
    } else if (frame.command === "ERROR") {
      refusal = frame.body.trim() || frame.headers.get("message") || "Refused";
    }
  };
  return () => {
    socket.onclose = socket.onmessage = null;
    socket.close();
  };
}
