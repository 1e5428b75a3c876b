// Reads a profile's files for the core to look over, with the host's own parser and dialect of YAML.

import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { JSON_SCHEMA, load, Type, YAMLException } from 'js-yaml'
import type { Survey, YamlFile } from '../generated/types.ts'
import { messageOf } from './errors.ts'
import { toJson } from './json.ts'

export const PATCH_FILE = 'cordis.patch.yml'
/** Room for the three rows at their largest. */
const MOST_MEGABYTES = 16

/** A `!!js` value is an expression that only a host can evaluate. */
const schema = JSON_SCHEMA.extend(
  new Type('tag:yaml.org,2002:js', { kind: 'scalar', construct: (source) => ({ __jsExpr: source }) }),
)

export interface ProfileFiles {
  name: string
  dir: string
  home: string
  patchPath: string
}

export function readText(path: string): string {
  return existsSync(path) ? readFileSync(path, 'utf8') : ''
}

/** What a file holds; nothing if there is none. Throws if it is not YAML. */
export function readYaml(path: string): unknown {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0
  if (size > MOST_MEGABYTES * 2 ** 20) throw new RangeError(`it is larger than ${MOST_MEGABYTES} MiB`)
  return load(readText(path), { schema })
}

/** A file is not YAML, or cannot be opened. */
export class Unreadable extends Error {
  readonly path: string
  /** What is wrong, without the path. */
  readonly reason: string

  constructor(path: string, cause: unknown) {
    const reason =
      cause instanceof YAMLException ? cause.toString(true).replace('YAMLException: ', '') : messageOf(cause)
    super(`${path}: ${reason}`, { cause })
    this.path = path
    this.reason = reason
  }
}

/** A patch file that does not exist has no rows. */
export function yamlFile(path: string): YamlFile {
  try {
    return { path, json: existsSync(path) ? toJson(readYaml(path)) : '[]' }
  } catch (error) {
    throw new Unreadable(path, error)
  }
}

export function surveyOf({ name, dir, home, patchPath }: ProfileFiles): Survey {
  return {
    profile: name,
    packages: Object.keys(JSON.parse(readText(join(dir, 'package.json')) || '{}').dependencies ?? {}),
    patches: [patchPath, join(home, PATCH_FILE)].map(yamlFile),
    imported: importedSettings(home),
  }
}

/** The host never reads this file again, so a fault in it matters to nobody. */
function importedSettings(home: string): YamlFile | null {
  try {
    return yamlFile(join(home, 'settings.yaml.imported'))
  } catch {
    return null
  }
}
