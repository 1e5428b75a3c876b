// Plain data, as a row holds it.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json }

export const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b)
