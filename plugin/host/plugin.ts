// Puts the parts together. The three rows share one of each, set up with the first row and gone after the last.

import { join } from 'node:path'
import { messageOf } from '../common/errors.ts'
import { Lifetime } from '../common/lifetime.ts'
import type { Findings, HostRow, WebRoute } from '../dsh/index.ts'
import { Catalog } from './catalog.ts'
import { Children } from './children.ts'
import { RoutesCommand } from './command.ts'
import { Configuration } from './configuration.ts'
import { Dispatcher } from './dispatch.ts'
import { Driver } from './driver.ts'
import { whenIdle } from './idle.ts'
import { maskingKeys } from './masking.ts'
import { PatchCheck } from './profile.ts'
import { Reports } from './reports.ts'
import { watchRequests } from './requests/watch.ts'
import { Storage } from './storage.ts'
import { RoutedCalls } from './tool/call.ts'
import { Offers } from './tool/offers.ts'
import { reportTouchpoints, showAlerts } from './touchpoints.ts'
import { UsageReader } from './usage.ts'
import { Reviewer } from './web/review.ts'
import { webRoutes } from './web/routes.ts'

/** What the rows use. */
export interface Plugin {
  readonly configuration: Configuration
  readonly routes: readonly WebRoute[]
  readonly findings: Findings
}

const plugins = new WeakMap<object, Plugin>()

/** The plugin of a row's host. */
export function pluginOf(row: HostRow): Plugin {
  const plugin = plugins.get(row.hostKey) ?? assemble(row)
  plugins.set(row.hostKey, plugin)
  return plugin
}

function assemble(row: HostRow): Plugin {
  const { hostKey } = row
  const lifetime = new Lifetime()
  const driver = new Driver()
  lifetime.defer(() => driver.close())
  const host = row.connect(lifetime)
  const { agents, subagents, recoveries, models, credentials, tools, jobs, commands, profile, findings } = host

  const storage = new Storage({ driver, lifetime }, join(profile.home, 'yardmaster', 'ledger.sqlite'))
  const configuration = new Configuration(driver, tools)
  const patchCheck = new PatchCheck({ driver, configuration, profile, findings })
  const catalog = new Catalog({ driver, patchCheck, models, credentials, lifetime })
  const usage = new UsageReader({ driver, credentials, lifetime })
  const children = new Children({ driver, agents, catalog, storage })
  const dispatcher = new Dispatcher({
    driver,
    subagents,
    configuration,
    patchCheck,
    catalog,
    storage,
    usage,
    children,
    lifetime,
  })
  const routedCalls = new RoutedCalls({ driver, models, jobs, children, dispatcher })
  const offers = new Offers({ driver, agents, tools, configuration, children, routedCalls, lifetime })
  const reports = new Reports({ driver, patchCheck, storage, catalog })
  const calls = maskingKeys({ calls: host.calls, credentials, configuration })
  watchRequests({ driver, calls, recoveries, configuration, children, lifetime })
  const command = new RoutesCommand({ driver, agents, commands, subagents, profile, catalog, children, reports })
  const reviewer = new Reviewer({ driver, models, credentials, profile, configuration, reports })
  showAlerts({ driver, agents, profile })
  reportTouchpoints({ driver, findings })

  // Running children need the new catalog now. Otherwise it is read when next needed, once providers have loaded.
  const catalogChanged = (): void => {
    catalog.invalidate()
    if (children.any) setImmediate(() => catalog.ready())
  }
  models.onChange(catalogChanged)
  configuration.on('change', () => {
    catalogChanged()
    offers.refresh()
  })
  configuration.on('empty', () => {
    plugins.delete(hostKey)
    lifetime.end()
  })
  const warmUp = (): void => {
    try {
      dispatcher.warmUp()
    } catch (error) {
      findings.emit('failed', `could not start: ${messageOf(error)}`)
    }
  }
  // The core starts when it is first needed, or before that while the host waits for its user or a model.
  lifetime.defer(whenIdle(warmUp))
  return { configuration, routes: webRoutes({ reports, reviewer, command }), findings }
}
