vim9script
# From intents to what Vim does.

var before_zen: dict<any>

export def ToggleZen()
  const zen = {'&laststatus': 0, '&showtabline': 0, '&ruler': 0, '&number': 0}
  const wanted = before_zen ?? zen
  before_zen = empty(before_zen) ? mapnew(zen, (option, _) => getwinvar(0, option)) : {}
  for [option, value] in items(wanted)
    setwinvar(0, option, value)
  endfor
enddef

# The path never becomes part of a command, where | or ` would mean something.
def OpenFile(params: any)
  if type(params.path) != v:t_string || params.path == ''
    throw 'the path is not a string'
  endif
  const number = bufadd(params.path)
  setbufvar(number, '&buflisted', 1)
  execute 'hide buffer' number
  if has_key(params, 'line')
    cursor(float2nr(params.line), 1)
  endif
enddef

const table = {
  'editor/close': (_) => execute('WormholeClose', ''),
  'editor/toggleZenMode': (_) => execute('WormholeZen', ''),
  'editor/openFile': OpenFile,
}

var waiting: list<any>
var running = false

def CarryOut(message: any)
  try
    if type(message) == v:t_dict && has_key(table, get(message, 'method', ''))
      table[message.method](get(message, 'params', {}))
    endif
  catch
    echomsg 'wormhole: an intent failed:' v:exception
  endtry
enddef

def RunWaiting()
  try
    while !empty(waiting)
      CarryOut(remove(waiting, 0))
    endwhile
  finally
    running = false
  endtry
enddef

# They run from a timer, so that channels are served while one of them waits.
export def Queue(batch: list<any>)
  waiting += batch
  if !running
    running = true
    timer_start(0, (_) => RunWaiting())
  endif
enddef

export def Forget()
  waiting = []
enddef
