// Reads the profile's own files: a `settings.yaml` that is about to be imported, and what older plugins left.

import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Context } from '@deepseek-ai/cordis'
import type { PatchRow, Row, Survey } from '../generated/types.ts'
import { log } from './driver.ts'
import { messageOf, type Profile, service } from './host.ts'
import type { Yard } from './yard.ts'

type Fields = Record<string, unknown>

function read(path: string): string {
  return existsSync(path) ? readFileSync(path, 'utf8') : ''
}

/** The parser is loaded only when a file needs it, which is rare. The host reports a file's syntax errors. */
async function parse(text: string): Promise<unknown> {
  return text ? (await import('./yaml.ts')).parse(text, { logLevel: 'silent' }) : undefined
}

function fieldsOf(value: unknown): Fields | undefined {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : undefined
}

/** A row's section of `settings.yaml`. The host imports it just after start-up, but its first task does not wait. */
export async function pendingImport(ctx: Context, row: Row): Promise<Fields | undefined> {
  const profile = service(ctx, 'profileContext')
  const text = profile ? read(join(profile.home, 'settings.yaml')) : ''
  return text.includes(row) ? fieldsOf(fieldsOf(await parse(text))?.[row]) : undefined
}

async function rowsOf(path: string, text: string): Promise<PatchRow[]> {
  const patches = [await parse(text)].flat().flatMap((patch) => fieldsOf(patch)?.insert ?? [patch])
  return patches.map(fieldsOf).flatMap((row) => {
    const name = typeof row?.name === 'string' ? row.name : undefined
    return typeof row?.id === 'string' ? [{ path, id: row.id, name, configured: row.config !== undefined }] : []
  })
}

async function survey({ name, dir, home, patchPath }: Profile): Promise<Survey | undefined> {
  const importedPath = join(home, 'settings.yaml.imported')
  const [manifest, imported] = [read(join(dir, 'package.json')), read(importedPath)]
  const patches = [patchPath, join(home, 'cordis.patch.yml')].map((path) => [path, read(path)] as const)
  const mentionsOlder = [manifest, ...patches.map(([, text]) => text)].some((text) => /dsh-[\w-]*subagent/.test(text))
  if (!mentionsOlder && !imported.includes('subagent')) return undefined
  const sections = Object.entries(fieldsOf(await parse(imported)) ?? {})
  return {
    profile: name,
    packages: Object.keys(JSON.parse(manifest || '{}').dependencies ?? {}),
    rows: (await Promise.all(patches.map(([path, text]) => rowsOf(path, text)))).flat(),
    patchPath,
    importedPath,
    imported: sections.map(([section, config]) => [section, JSON.stringify(config)]),
  }
}

/** Has the core look the profile over, now and after each edit. */
export function surveyProfile(yard: Yard): void {
  const profile = service(yard.root, 'profileContext')
  if (!profile) return
  const clean = { profile: profile.name, packages: [], rows: [], patchPath: '', importedPath: '', imported: [] }
  const look = (): void => {
    survey(profile).then(
      (found) => yard.driver.tell((core) => core.survey(found ?? clean)),
      (error) => log(`could not look for older plugins: ${messageOf(error)}`),
    )
  }
  yard.on('app-boot/config-reload', look)
  look()
}
