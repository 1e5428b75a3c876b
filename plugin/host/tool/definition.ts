// The allowlisted tool as the host takes it.

import type { Echo, Tool } from '../../generated/types.ts'
import type { ToolDefinition } from '../host.ts'
import type { Yard } from '../yard.ts'
import { call } from './call.ts'
import { type Result, render } from './result.ts'

const text = { type: 'string' }
const ECHO: Record<keyof Echo, object> = { id: text, provider: text, model: text, reasoningEffort: text }

const RESULT_SCHEMA = {
  type: 'object',
  required: ['selection'],
  properties: {
    selection: { type: 'object', required: Object.keys(ECHO), properties: ECHO },
    subagentId: text,
    jobId: text,
    output: text,
  },
}

export function defineTool(yard: Yard, tool: Tool): ToolDefinition<Result> {
  return {
    ...tool,
    output: { schema: RESULT_SCHEMA, render: (_args, result) => [{ type: 'text', text: render(result) }] },
    isConcurrencySafe: () => true,
    execute: (args, exec) => call(yard, args, exec),
  }
}
