vim9script
# The poll loop, on a raw channel. It asks in HTTP/1.0, so that no answer comes in chunks, and
# gives a consumer id, since each poll has a new connection.

const time_scale = str2float($PLUGWIRE_TIME_SCALE) > 0.0 ? str2float($PLUGWIRE_TIME_SCALE) : 1.0
const wait_seconds = 30
const give_up_ms = float2nr(wait_seconds * 1000 / time_scale) + 10000
const last_look_ms = 1000
const retry_ms = float2nr(2000 / time_scale)

var target = ''
var TakeBatch: func(list<any>)
var channel: channel
var received = ''
var timer = 0
var serial = 0  # Of the open poll. Callbacks of an earlier one are ignored.

def Encoded(name: string): string
  var out = ''
  for at in range(strlen(name))
    const byte = strpart(name, at, 1)
    out ..= byte =~# '^[A-Za-z0-9._~:-]$' ? byte : printf('%%%02X', char2nr(byte))
  endfor
  return out
enddef

export def Stop()
  serial += 1
  timer_stop(timer)
  if ch_status(channel) =~# 'open\|buffered'
    ch_close(channel)
  endif
enddef

def PollAfter(pause: number)
  Stop()
  timer = timer_start(pause, (_) => Send())
enddef

# After a pause the timer fires before what came meanwhile is read, and that has to run first.
def GiveUpSoon()
  timer = timer_start(last_look_ms, (_) => PollAfter(retry_ms))
enddef

# A Vim string would end at U+0000, and "editor/close\u0000x" is not editor/close.
def Decoded(body: string): any
  const safe = substitute(body, '\C\\\\\|\\u0000', (m) => m[0] ==# '\\' ? m[0] : '\ufffd', 'g')
  try
    return json_decode(safe)
  catch
    return null
  endtry
enddef

def Read(closed: bool)
  const head_size = stridx(received, "\r\n\r\n")
  const head = strpart(received, 0, head_size)
  const body = strpart(received, head_size + 4)
  const length = matchstr(head, '\c\ncontent-length:\s*\zs\d\+')
  if !closed && (head_size < 0 || length == '' || strlen(body) < str2nr(length))
    return
  endif
  const batch = head =~# '^HTTP/1\.\d 200\>' ? Decoded(body) : null
  if type(batch) == v:t_list
    PollAfter(0)
    TakeBatch(batch)
  else
    PollAfter(retry_ms)
  endif
enddef

def Receive(poll: number, text: string, closed: bool)
  if poll == serial
    received ..= text
    Read(closed)
  endif
enddef

def Send()
  const address = '127.0.0.1:' .. (str2nr($WORMHOLE_PORT) ?? 7117)
  const poll = serial
  received = ''
  silent! channel = ch_open(address, {
    mode: 'raw',
    waittime: 20,
    callback: (_, text) => Receive(poll, text, false),
    close_cb: (_) => Receive(poll, '', true),
  })
  if ch_status(channel) !=# 'open'
    PollAfter(retry_ms)
    return
  endif
  timer = timer_start(give_up_ms, (_) => GiveUpSoon())
  silent! ch_sendraw(channel, $"GET {target} HTTP/1.0\r\nHost: {address}\r\n\r\n")
enddef

export def Start(project: string, Take: func(list<any>))
  const query = $'role=editor&wait={wait_seconds}&consumer=vim-{getpid()}-{localtime()}'
  target = $'/project/messages/{Encoded(project)}?{query}'
  TakeBatch = Take
  PollAfter(0)
enddef
