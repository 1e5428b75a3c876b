// The host's background jobs, which an agent reads with `job_output` and stops with `job_kill`.

import type { Context } from '@deepseek-ai/cordis'
import { service } from './context.ts'
import type { Findings } from './findings.ts'
import type { JobOutcome } from './shapes.ts'
import type { ToolCall } from './tools.ts'

export type { JobOutcome }

export interface Jobs {
  /** Runs the rest of a tool's call as a job, and returns the job's id. The signal aborts if it is killed. */
  start(call: ToolCall, label: string, run: (killed: AbortSignal) => Promise<JobOutcome>): string
}

export function jobsOf(root: Context, findings: Findings): Jobs {
  return {
    start({ agent, ids }, label, run) {
      const jobs = service(root, 'jobs')
      findings.note('jobs', jobs !== undefined)
      if (!jobs) throw new Error('This host has no background jobs. Call again without run_in_background.')
      const killed = new AbortController()
      return jobs.start({
        kind: 'routed-subagent',
        label,
        owner: agent.id,
        toolCall: ids,
        run: () => ({ cancel: () => killed.abort(), done: run(killed.signal) }),
      })
    },
  }
}
