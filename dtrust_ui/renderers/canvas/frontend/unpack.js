// Parses the payload that animation/serialization.py writes.

/** @import { Animation, NDArray, TypedArray } from "./payload" */

const ARRAY_TYPES = { uint8: Uint8Array, int32: Int32Array, float32: Float32Array };

/**
 * Split `bytes` into its length-prefixed JSON header and the remaining bytes.
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @returns {[string, Uint8Array<ArrayBuffer>]}
 */
export function splitHeader(bytes) {
  const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  return [new TextDecoder().decode(bytes.subarray(4, end)), bytes.subarray(end)];
}

/** @param {Uint8Array<ArrayBuffer>} compressed zlib data */
export async function decompress(compressed) {
  const stream = new Response(compressed).body?.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * @param {Uint8Array<ArrayBuffer>} payload
 * @returns {Promise<Animation[]>}
 */
export async function parseAnimations(payload) {
  const [header, body] = splitHeader(await decompress(payload));
  const decodedOffsets = new Set();
  /** @param {{dtype: keyof typeof ARRAY_TYPES, shape: number[], offset: number}} descriptor */
  const parseArray = ({ dtype, shape, offset }) => {
    const length = shape.reduce((product, size) => product * size, 1);
    const data = new ARRAY_TYPES[dtype](body.buffer, body.byteOffset + offset, length);
    if (dtype === "uint8" && length && !decodedOffsets.has(offset)) {
      decodedOffsets.add(offset);
      for (let index = 1; index < length; index++) data[index] += data[index - 1]; // delta-encoded
    }
    return { data, shape };
  };
  // A reviver of `JSON.parse` would take several times as long.
  /** @param {Record<string, unknown>} node */
  const replaceDescriptors = (node) => {
    for (const [key, value] of Object.entries(node)) {
      if (typeof value !== "object" || value === null) continue;
      const child = /** @type {Parameters<typeof parseArray>[0]} */ (value);
      if (typeof child.dtype === "string") node[key] = parseArray(child);
      else replaceDescriptors(child);
    }
  };
  /** @type {{animations: Animation[], colours: Animation["colours"]}} */
  const content = JSON.parse(header);
  replaceDescriptors(content);
  const { animations, colours } = content;
  return animations.map((animation) => ({ ...animation, colours }));
}

/**
 * Return the entries of `array` at `step`, its first axis. A shorter axis repeats its last entry.
 * @template {TypedArray} Data
 * @param {NDArray<Data>} array
 * @param {number} step
 */
export function getFrame({ data, shape }, step) {
  const size = data.length / shape[0];
  const start = Math.min(step, shape[0] - 1) * size;
  return /** @type {Data} */ (data.subarray(start, start + size));
}

/**
 * Return `list[step]`. A shorter list repeats its last entry, and an empty one gives undefined.
 * @template Entry
 * @param {ArrayLike<Entry>} list
 * @param {number} step
 */
export function getAtStep(list, step) {
  return list[Math.min(step, list.length - 1)];
}
