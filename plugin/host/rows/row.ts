// What the three rows have in common: each hands its configuration to the plugin that they share.

import { isDeepStrictEqual } from 'node:util'
import type { HostRow } from '../../dsh/index.ts'
import type { Row } from '../../generated/types.ts'
import { type Plugin, pluginOf } from '../plugin.ts'
import { pendingImport } from '../profile.ts'

export async function enable(row: HostRow, name: Row): Promise<Plugin> {
  const pending = await pendingImport(row.profile, name)
  const imported = pending && { ...(row.config() as object), ...pending }
  const plugin = pluginOf(row)
  const { configuration, findings } = plugin
  configuration.set(name, imported ?? row.config())
  row.listen(
    {
      changed: () => configuration.set(name, row.config()),
      // The host's import is not refused, so that the page can show and mend it.
      refusal: (config) => (isDeepStrictEqual(config, imported) ? null : configuration.refusal(name, config)),
      unloaded: () => configuration.disable(name),
    },
    findings,
  )
  return plugin
}
