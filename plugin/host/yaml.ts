// A module of its own, so that the bundler puts the parser in a file that is loaded on demand.

export { parse } from 'yaml'
