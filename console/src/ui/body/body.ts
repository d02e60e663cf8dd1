// A message's body as bytes, from the forms in which the API gives one.

export interface Body {
  /** Its start, if `size` is greater. */
  bytes: Uint8Array<ArrayBuffer>;
  size: number;
  contentType: string;
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) {
    bytes[at] = binary.charCodeAt(at);
  }
  return bytes;
}

export function toBase64(bytes: Uint8Array): string {
  // A call takes only so many arguments.
  const piece = 0x8000;
  let binary = "";
  for (let at = 0; at < bytes.length; at += piece) {
    binary += String.fromCharCode(...bytes.subarray(at, at + piece));
  }
  return btoa(binary);
}

function bodyOf(text: string, isBase64: boolean, size?: number, contentType = ""): Body {
  const bytes = isBase64 ? fromBase64(text) : new TextEncoder().encode(text);
  return { bytes, size: size ?? bytes.length, contentType };
}

/** As browsing a queue or getting from it gives one. */
export function bodyOfMessage(message: {
  payload: string;
  payload_encoding: string;
  payload_bytes?: number;
  properties?: { content_type?: string };
}): Body {
  const { payload, payload_encoding, payload_bytes, properties } = message;
  return bodyOf(payload, payload_encoding === "base64", payload_bytes, properties?.content_type);
}

/** As a route test gives one. */
export function bodyOfDocument(document: {
  body?: string;
  body_base64?: string;
  size?: number;
  content_type?: string;
}): Body {
  const { body, body_base64, size, content_type } = document;
  return bodyOf(body ?? body_base64 ?? "", body === undefined, size, content_type);
}

export function isCut(body: Body): boolean {
  return body.bytes.length < body.size;
}
