// The DSH home and its profiles, found as the host finds them.

import { existsSync, readdirSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { YAMLException } from 'js-yaml'
import { messageOf } from '../common/errors.ts'
import { PATCH_FILE, readText, surveyOf, Unreadable, yamlFile } from '../common/profile.ts'
import type { Checked, Survey } from '../generated/types.ts'

export function dshHome(): string {
  const given = process.env.DSH_HOME?.trim() ? process.env.DSH_HOME : '~/.dsh'
  return resolve(given.replace(/^~(?=$|[\\/])/, homedir))
}

function checked(profile: string, file: string, read: () => Survey): Checked {
  try {
    return read()
  } catch (error) {
    if (!(error instanceof Unreadable)) return { profile, file, error: messageOf(error), text: '' }
    const text = error.cause instanceof YAMLException ? readText(error.path) : ''
    return { profile, file: error.path, error: error.reason, text }
  }
}

/** Every profile of the home, by name. */
export function profilesOf(home: string): Checked[] {
  const folder = join(home, 'profiles')
  const names = existsSync(folder) ? readdirSync(folder).sort() : []
  return names.flatMap((name) => {
    const dir = join(folder, name)
    const manifest = join(dir, 'package.json')
    const read = (): Survey => surveyOf({ name, dir, home, patchPath: join(dir, PATCH_FILE) })
    return existsSync(manifest) ? [checked(name, manifest, read)] : []
  })
}

/** One patch file, with no profile. Throws if there is none. */
export function loneFile(path: string): Checked {
  if (!existsSync(path)) throw new Error(`There is no file ${path}.`)
  if (statSync(path).isDirectory()) return loneFile(join(path, PATCH_FILE))
  return checked('', path, () => ({ profile: '', packages: [], patches: [yamlFile(path)], imported: null }))
}
