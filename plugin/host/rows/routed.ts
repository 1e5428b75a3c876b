// Row `routed-subagent`: the allowlisted tool.

import { defineRow } from '../../dsh/index.ts'
import { enable } from './row.ts'

export { Config, inject } from '../../dsh/index.ts'

export const name = 'routed-subagent'

export const apply = defineRow((row) => enable(row, name))
