// Reads the profile's own files: a `settings.yaml` that is about to be imported, and the patch files.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf } from '../common/errors.ts'
import type { Findings, Profile, ProfilePaths } from '../dsh/index.ts'
import type { Row } from '../generated/types.ts'
import type { Configuration } from './configuration.ts'
import type { Driver } from './driver.ts'

interface Parts {
  driver: Pick<Driver, 'whenStarted'>
  configuration: Pick<Configuration, 'survey'>
  profile: Profile
  findings: Findings
}

type Fields = Record<string, unknown>

/** It brings the YAML parser, which start-up has no use for. */
const loadReader = () => import('../common/profile.ts')

function fieldsOf(value: unknown): Fields | undefined {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : undefined
}

/** A row's section of `settings.yaml`. The host imports it just after start-up, but its first task does not wait. */
export async function pendingImport(profile: ProfilePaths | undefined, row: Row): Promise<Fields | undefined> {
  const path = profile && join(profile.home, 'settings.yaml')
  if (!path || !existsSync(path)) return undefined
  try {
    return fieldsOf(fieldsOf((await loadReader()).readYaml(path))?.[row])
  } catch {
    // The host reports the file's faults, and imports nothing.
    return undefined
  }
}

/** Has the core look the patch files over: by the first child or report, and after each edit. */
export class PatchCheck {
  readonly #parts: Parts
  #latest: Promise<void> | undefined

  constructor(parts: Parts) {
    this.#parts = parts
    const checkAgain = (): void => {
      this.#latest = this.#check()
    }
    // A host that watches its files also reloads them at start-up.
    parts.profile.onReload(() => parts.driver.whenStarted(checkAgain))
  }

  /** Resolves once the core has seen the files that the host is running on. */
  ready(): Promise<void> {
    this.#latest ??= this.#check()
    return this.#latest
  }

  async #check(): Promise<void> {
    const { configuration, profile, findings } = this.#parts
    const { paths, overlays } = profile
    if (!paths) return
    try {
      const { surveyOf, yamlFile } = await loadReader()
      const survey = surveyOf(paths)
      configuration.survey({ ...survey, patches: [...survey.patches, ...overlays(yamlFile)] })
    } catch (error) {
      findings.emit('failed', `could not check the patch files: ${messageOf(error)}`)
    }
  }
}
