// The DSH home, and the profile that the host was started with.

import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import { toJson } from '../common/json.ts'
import type { Language, YamlFile } from '../generated/types.ts'
import { hasComments } from './comments.ts'
import { service } from './context.ts'
import type { Findings } from './findings.ts'
import type { Hooks } from './hooks.ts'
import type { Profile as ProfilePaths } from './shapes.ts'

export type { ProfilePaths }

export interface Profile {
  /** The DSH home's folder. */
  readonly home: string
  /** Absent in a host that was started without a profile. */
  readonly paths: ProfilePaths | undefined
  /** The patches given on the command line, which come last. From 0.3 they are files, to be `read`. */
  overlays(read: (path: string) => YamlFile): YamlFile[]
  /** The language chosen in the host's settings, or else the system's. */
  language(): Language
  /** Whether saving a row would drop comments from the profile's patch file. */
  hasComments(row: string): boolean
  /** Calls back after the host has read its patch files again. */
  onReload(listener: () => void): void
}

export function profileOf(root: Context, hooks: Hooks, findings: Findings): Profile {
  const paths = service(root, 'profileContext')
  const home = service(root, 'dshHomePath')?.() ?? paths?.home
  findings.note('home', home !== undefined)
  return {
    home: home ?? resolve(process.env.DSH_HOME || join(homedir(), '.dsh')),
    paths,
    overlays: (read) => paths?.overlayPaths?.map(read) ?? [{ path: '--patch', json: toJson(paths?.overlays) }],
    language() {
      const row = [...(service(root, 'loader')?.entries() ?? [])].find(({ options }) => options.id === 'locale')
      const chosen = (row?.options.config as { preference?: string } | undefined)?.preference
      return (chosen ?? new Intl.Collator().resolvedOptions().locale).startsWith('zh') ? 'zh' : 'en'
    },
    hasComments: (row) => paths !== undefined && hasComments(paths.patchPath, row),
    onReload: (listener) => hooks.observe('app-boot/config-reload', listener),
  }
}
