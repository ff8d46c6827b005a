-- Taking a mutex and passing it on, under either strategy.
-- A take answers its first fencing token, or the time for a named lock, or what `busy` does.

-- Each strategy's own way to set the key, as `write(replace, since, owner, millis, attempt, deadline)`. Without
-- `replace` it fails if the key exists.
local STRATEGIES = {token = 0, timestamp = 1}
local writers = {[STRATEGIES.token] = write_token, [STRATEGIES.timestamp] = write_timestamp}

-- Whom a release has granted its key, and its place in the batch, which is the number of replies before it.
-- The next operation is often a take of the same key.
local passed_to

-- A named lock wants no tokens and has no place in the queue, so its last two arguments are others.
local function take_mutex(strategy, owner, millis, tokens, stay, unclaimed)
  local write = writers[strategy]
  local since, attempt, deadline, entry = nil, owner, '', ''
  if tokens == '0' then
    since, attempt, deadline, stay, unclaimed = clock, stay, unclaimed or '', '$LEAVE$', nil
  else
    entry = KINDS.MUTEX .. channel_of(owner)
  end
  local first = waiting('1', keep_places(entry))[1]
  local behind = first and first ~= entry
  local gap = not behind and stay ~= '$LEAVE$' and in_a_gap(time_of('?gap'))
  if behind or gap or not write(false, since, owner, millis, attempt, deadline) then
    local held = passed_to and passed_to.lock == lock and passed_to.place == #replies - 1 and passed_to or holder()
    local id = held and held.left > 0 and (held.attempt or held.owner or '')
    -- A re-sent request finds its own lock, and one that missed a message finds the last request's. It writes again,
    -- since only a write can be confirmed by replicas.
    if (id and id ~= attempt and id ~= unclaimed) or ((behind or gap) and not id) then
      if stay ~= '$STAY_FOR_A_GRANT$' and entry ~= '' then
        call('ZREM', queue, '#' .. entry)
      end
      if not id then
        held = not behind and {hint = '!'}
      elseif not held.permits and not id:find('^rl1|') and stay ~= '$LEAVE$' then
        saw_other_code()
        held.hint = not behind and '?' .. decimal(math.min(now + held.left, $WHENEVER$))
      end
      local longest = id and held.left or behind and entry_life(first) or LOOK_IN_A_GAP
      if stay == '$STAY_FOR_A_GRANT$' then -- The owner id is the process's name and a number, so the number is all that need be kept.
        local offer = decimal(-2 * owner:match('^.*|(%d+)') - strategy - 2)
        return busy(entry, stay, longest, held, nil, offer, '#' .. entry, '-' .. millis, '$' .. entry)
      end
      return busy(entry, stay, longest, held)
    end
    write(held ~= nil, since, owner, millis, attempt, deadline)
  end
  if first then
    dequeue(entry)
  end
  return tokens == '0' and micros or reserve_tokens(tokens)
end

-- Gives a key that has just been released to the first waiting process, which saves it a round trip. A process that
-- has died would keep the key for a whole lease, so a message that says nothing first tests that it is listening.
local function pass_on()
  local first = waiting('1')[1]
  local offer = not leave_a_gap(first) and first and fence and ARGV[3]:find('g') and tonumber(call('ZSCORE', queue, '#' .. first))
  if offer then
    $include(expected)$
  end
  if not (offer and expected) or (tonumber(redis.pcall('PUBLISH', first:sub(2), 't')) or 0) == 0 then
    return wake()
  end
  local strategy = -offer % 2
  local process = first:sub(queue:find('\255', 1, true) + #'mwake:') -- The entry and the queue have the same prefix.
  local owner = process .. '|' .. decimal((-offer - strategy - 2) / 2)
  local millis = -call('ZSCORE', queue, '$' .. first)
  writers[strategy](false, nil, owner, decimal(millis), owner, '')
  passed_to = {owner = owner, left = millis + 1, lock = lock, place = #replies}
  dequeue(first)
  local token = decimal(reserve_tokens('$TOKENS_BY_MESSAGE$'))
  redis.pcall('PUBLISH', first:sub(2), 'g' .. ARGV[2] .. '\n' .. token .. '\n' .. owner .. '\n' .. lock)
end

function ops.token_take(...)
  return take_mutex(STRATEGIES.token, ...)
end

function ops.timestamp_take(...)
  return take_mutex(STRATEGIES.timestamp, ...)
end
