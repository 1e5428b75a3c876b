// Row `yardmaster`: limits and spend.

import { defineRow } from '../../dsh/index.ts'
import { enable } from './row.ts'

export { Config, inject } from '../../dsh/index.ts'

export const name = 'yardmaster'

export const apply = defineRow(async (row) => {
  const { routes } = await enable(row, name)
  // The host loads the browser's bundle only for this row, which bears the package's name.
  row.serve(routes)
})
