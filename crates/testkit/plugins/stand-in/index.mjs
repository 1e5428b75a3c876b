// Makes a 0.2.1 host behave as a newer one, which cannot be installed for tests. Each change takes away what the real
// release took away, as well as adding. The host's own code goes on seeing 0.2.1; only plugins see the changes.
//
// Row `subagent` waits for this plugin's service, so no plugin that needs subagents starts before the changes are made.

import * as doubts from './doubts.mjs'
import * as v022 from './v0.2.2.mjs'
import * as v03 from './v0.3.mjs'
import * as v04 from './v0.4.mjs'

const RELEASES = [
  ['0.2.2-rc.5', v022],
  ['0.3.0-rc.4', v03],
  ['0.4.0-rc.2', v04],
]

export const name = 'stand-in'

/** `version` is one of the releases above, and `doubts` names exports of doubts.mjs. */
export function apply(ctx, config) {
  const releases = RELEASES.slice(0, RELEASES.findIndex(([version]) => version === config.version) + 1)
  const changes = releases.flatMap(([, release]) => Object.values(release))
  const doubted = Object.values(doubts).filter((doubt) => config.doubts.includes(doubt.name))
  for (const change of [...changes, ...doubted]) change(ctx, config)
  ctx.provide('standIn', {})
}
