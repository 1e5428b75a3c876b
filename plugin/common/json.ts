/** Far more than any configuration holds. YAML's aliases can make a small file expand without bound. */
const MOST_VALUES = 1_000_000
/** A long text counts as several values. */
const CHARS_A_VALUE = 32

/** A value from YAML as JSON that the core can read. YAML has numbers that JSON lacks, which must not turn into null. */
export function toJson(value: unknown): string {
  let count = 0
  return JSON.stringify(value ?? null, (_key, inner) => {
    count += typeof inner === 'string' ? Math.ceil(inner.length / CHARS_A_VALUE) || 1 : 1
    if (count > MOST_VALUES) throw new RangeError(`it holds more than ${MOST_VALUES} values`)
    if (typeof inner === 'string') return inner.toWellFormed()
    return typeof inner === 'number' && !Number.isFinite(inner) ? String(inner) : inner
  })
}
