// Builds the plugin and the stage once, before any test.

import { execFileSync } from 'node:child_process'

export function setup(): void {
  execFileSync('cargo', ['xtask', 'pack'], { stdio: 'inherit' })
  execFileSync('cargo', ['build', '--quiet', '--bin', 'web-stage', '--target-dir', 'target'], { stdio: 'inherit' })
}
