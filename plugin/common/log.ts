/** Writes to standard error, since a headless host drops what is given to its logger. */
export function log(line: string): void {
  process.stderr.write(`yardmaster: ${line}\n`)
}
