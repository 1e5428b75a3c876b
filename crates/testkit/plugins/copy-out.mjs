// Copies two of the host's own packages out of its executable, into the folder `config.to`, and exits.
//
// In the PyPI build the first cannot import the second, so the web app does not start. Installed side by side
// in a profile, they find each other.

import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const SCOPE = 'node_modules/@deepseek-ai'
const PACKAGES = {
  'dsh-api-workspace-controller': 'dsh-web-app',
  'dsh-host-directory-picker': 'dsh-host-directory-picker-browse',
}

// `cpSync` cannot read the executable's virtual file system.
function copy(from, to) {
  if (statSync(from).isFile()) return writeFileSync(to, readFileSync(from))
  mkdirSync(to, { recursive: true })
  for (const name of readdirSync(from)) copy(join(from, name), join(to, name))
}

export function apply(_ctx, config) {
  const launcher = fileURLToPath(new URL('../../dsh', import.meta.resolve('@deepseek-ai/dsh-llm')))
  for (const [name, owner] of Object.entries(PACKAGES)) {
    copy(join(launcher, SCOPE, owner, SCOPE, name), join(config.to, name))
    // Their dependencies are `workspace:` ranges, which pnpm cannot fetch. The host supplies them.
    const file = join(config.to, name, 'package.json')
    const {
      dependencies,
      devDependencies,
      peerDependencies = {},
      scripts,
      ...manifest
    } = JSON.parse(readFileSync(file))
    const peers = Object.fromEntries(Object.keys(peerDependencies).map((peer) => [peer, '*']))
    writeFileSync(file, JSON.stringify({ ...manifest, peerDependencies: peers }))
  }
  process.exit(0)
}
