// Node has no `requestIdleCallback`.

import { performance } from 'node:perf_hooks'

const INTERVAL_MS = 25
const MOST_UTILIZATION = 0.25

/** Runs `task` once the event loop has had little to do for a moment, unless the returned function is called first. */
export function whenIdle(task: () => void): () => void {
  let before = performance.eventLoopUtilization()
  const timer = setInterval(() => {
    const { utilization } = performance.eventLoopUtilization(before)
    before = performance.eventLoopUtilization()
    if (utilization > MOST_UTILIZATION) return
    clearInterval(timer)
    task()
  }, INTERVAL_MS).unref()
  return () => clearInterval(timer)
}
