// What the allowlisted tool gives back, and how that reads to the model.

import type { Echo } from '../../generated/types.ts'

export interface Result {
  selection: Echo
  subagentId?: string
  jobId?: string
  output?: string
}

const text = { type: 'string' }
const ECHO: Record<keyof Echo, object> = { id: text, provider: text, model: text, reasoningEffort: text }

export const RESULT_SCHEMA = {
  type: 'object',
  required: ['selection'],
  properties: {
    selection: { type: 'object', required: Object.keys(ECHO), properties: ECHO },
    subagentId: text,
    jobId: text,
    output: text,
  },
}

export function render({ selection, subagentId, jobId, output }: Result): string {
  return [
    jobId && `Started job ${jobId}. Read it with job_output, or stop it with job_kill.`,
    `selection: ${JSON.stringify(selection)}`,
    subagentId && `subagent: ${subagentId}`,
    output && `\n${output}`,
  ]
    .filter(Boolean)
    .join('\n')
}

export function renderFailure(failure: string, result: Result): string {
  return `${failure}\n${render({ ...result, output: result.output && `Its partial text:\n${result.output}` })}`
}
