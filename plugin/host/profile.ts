// Reads the profile's own files: a `settings.yaml` that is about to be imported, and the patch files.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf } from '../common/errors.ts'
import type { Findings, Profile, ProfilePaths } from '../dsh/index.ts'
import type { Row } from '../generated/types.ts'
import type { Configuration } from './configuration.ts'

type Fields = Record<string, unknown>

/** It brings the YAML parser, which a host that starts no child has no use for. */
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

/** Has the core look the patch files over: before the first child or report, and after each edit. */
export class PatchCheck {
  readonly #configuration: Pick<Configuration, 'survey'>
  readonly #profile: Profile
  readonly #findings: Findings
  #latest: Promise<void> | undefined

  constructor(configuration: Pick<Configuration, 'survey'>, profile: Profile, findings: Findings) {
    this.#configuration = configuration
    this.#profile = profile
    this.#findings = findings
    profile.onReload(() => {
      this.#latest = this.#check()
    })
  }

  /** Resolves once the core has seen the files that the host is running on. */
  ready(): Promise<void> {
    this.#latest ??= this.#check()
    return this.#latest
  }

  async #check(): Promise<void> {
    const { paths, overlays } = this.#profile
    if (!paths) return
    try {
      const { surveyOf, yamlFile } = await loadReader()
      const survey = surveyOf(paths)
      this.#configuration.survey({ ...survey, patches: [...survey.patches, ...overlays(yamlFile)] })
    } catch (error) {
      this.#findings.emit('failed', `could not check the patch files: ${messageOf(error)}`)
    }
  }
}
