// Round numbers for the axes of the charts.

const SECOND = 1000
const MINUTE = 60 * SECOND
const TIME_STEPS = [0.2, 0.5, 1, 2, 5, 10, 15, 30]
  .map((n) => n * SECOND)
  .concat([1, 2, 5, 10, 15, 30].map((n) => n * MINUTE))
const MOST_STEPS = 6

/** The least of 1, 2 and 5 times a power of ten that is at least `value`. */
export function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value))
  return power * ([1, 2, 5].find((digit) => digit * power >= value) ?? 10)
}

/** Evenly spaced times from 0 to at least `ms`. */
export function timeTicks(ms: number): number[] {
  const least = ms / MOST_STEPS
  const step = TIME_STEPS.find((step) => step >= least) ?? 60 * MINUTE * Math.ceil(least / (60 * MINUTE))
  return Array.from({ length: Math.max(1, Math.ceil(ms / step)) + 1 }, (_, index) => index * step)
}
