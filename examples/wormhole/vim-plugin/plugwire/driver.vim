vim9script
# Runs the plugin in a Vim without a screen, and is its driver as in spec/driver.md:
#   plugwire test wormhole -- vim -u NONE -i NONE -n -es -S THIS_FILE

set nocompatible encoding=utf-8
&runtimepath ..= ',' .. escape(expand('<sfile>:p:h:h'), ',')
runtime plugin/wormhole.vim
chdir($PLUGWIRE_WORKSPACE ?? '.')

const commands = {
  'workbench.action.closeWindow': 'WormholeClose',
  'workbench.action.toggleZenMode': 'WormholeZen',
}
var definitions: dict<dict<any>>
var releases = 0
var runner: channel

def Send(line: dict<any>)
  ch_sendraw(runner, json_encode(line) .. "\n")
enddef

def Run(id: string)
  const definition = definitions[id]
  const releases_before = releases
  Send({event: 'command', command: id, args: []})
  while get(definition, 'held', false) && releases == releases_before
    sleep 10m
  endwhile
  if has_key(definition, 'throws')
    throw definition.throws
  endif
enddef

def Act(line: string)
  const action = json_decode(line)
  if action.action ==# 'define_command' && has_key(commands, action.command)
    definitions[action.command] = action
    execute $'command! {commands[action.command]} Run({string(action.command)})'
  elseif action.action ==# 'release_command'
    releases += 1
  elseif action.action ==# 'deactivate'
    execute 'WormholeStop'
  endif
  Send({id: action.id, ok: true})
enddef

# What Vim really shows, once the plugin has had its turn.
def ReportWindow()
  timer_start(0, (_) => Send({event: 'opened', path: expand('%:p'), line: line('.')}))
enddef

runner = ch_open('127.0.0.1:' .. $PLUGWIRE_DRIVER_PORT, {
  mode: 'nl',
  waittime: 5000,
  callback: (_, line) => Act(line),
})
const actions = ['define_command', 'release_command', 'deactivate']
Send({hello: {format: 1, actions: actions, events: ['command', 'opened']}})
autocmd BufEnter * ReportWindow()

execute 'WormholeStart'
while ch_status(runner) ==# 'open'
  sleep 20m
endwhile
qall!
