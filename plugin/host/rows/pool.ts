// Row `subagent-default-model`: the default pool.

import { defineRow } from '../../dsh/index.ts'
import { enable } from './row.ts'

export { Config, inject } from '../../dsh/index.ts'

export const name = 'subagent-default-model'

export const apply = defineRow((row) => enable(row, name))
