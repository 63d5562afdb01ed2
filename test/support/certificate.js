// Node cannot make certificates, and tests of TLS should not need openssl. The layout is that of RFC 5280, section 4.1.

import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";

const DAY_MS = 86_400_000;

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.from([tag, ...size, ...body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(0x06, Buffer.from(hex, "hex"));
const utcTime = (ms) => der(0x17, `${new Date(ms).toISOString().replace(/\D/g, "").slice(2, 14)}Z`);

const ECDSA_WITH_SHA256 = sequence(oid("2a8648ce3d040302"));
const COMMON_NAME = oid("550403");
const SUBJECT_ALT_NAME = oid("551d11");

/** A self-signed certificate and its key, in PEM: for the host `name` alone, or without one for 127.0.0.1. */
export function createCertificate(name) {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "prime256v1" });
  const subject = sequence(der(0x31, sequence(COMMON_NAME, der(0x0c, name ?? "test"))));
  const host = name === undefined ? der(0x87, [127, 0, 0, 1]) : der(0x82, name);
  const [version3, serial] = [der(0xa0, der(0x02, [2])), der(0x02, [1])];
  const signed = sequence(
    version3,
    serial,
    ECDSA_WITH_SHA256,
    subject,
    sequence(utcTime(Date.now() - DAY_MS), utcTime(Date.now() + DAY_MS)),
    subject,
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(sequence(SUBJECT_ALT_NAME, der(0x04, sequence(host))))),
  );
  const certificate = sequence(signed, ECDSA_WITH_SHA256, der(0x03, [0], sign("sha256", signed, privateKey)));
  return {
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
    cert: new X509Certificate(certificate).toString(),
  };
}
