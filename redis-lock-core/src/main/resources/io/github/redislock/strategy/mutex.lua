-- What both strategies share. A take answers its first fencing token or, when busy, minus the milliseconds to wait.

-- `write(replace)` is the strategy's own way to set the key; without `replace` it fails if the key exists.
local function take_mutex(write, attempt, entry, stay, tokens, ...)
  local first = waiting('1')[1]
  local behind = first and first ~= entry
  if behind or not write(false, ...) then
    local held = holder()
    local live = held and held.left > 0
    -- A re-sent request finds its own lock. It writes again, since only a write can be confirmed by replicas.
    if live and (held.attempt or held.owner) ~= attempt then
      return busy(entry, stay, held.left)
    elseif behind and not live then
      return busy(entry, stay, entry_life(first))
    end
    write(held ~= nil, ...)
  end
  if first then
    dequeue(entry)
  end
  return tokens == '0' and 1 or reserve_tokens(tokens)
end

-- Releases by owner, under either strategy. Callers may reuse an id they named themselves, so a withdrawal names
-- its `attempt`, and a release gives its `age` to spare a lock taken after it was first asked for.
function ops.release(owner, attempt, age)
  local held = holder()
  if not held or held.owner ~= owner then
    if call('HGET', record, 'owner') == owner then
      call('DEL', record)
    end
    return 0
  elseif held.permits or (attempt and attempt ~= '' and held.attempt ~= attempt) then
    return 0
  elseif age and age ~= '0' and held.since and held.since > micros - age then
    return 0
  end
  call('DEL', lock, record)
  wake()
  return held.left > 0 and 1 or 0
end
