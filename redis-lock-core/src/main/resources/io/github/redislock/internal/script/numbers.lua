-- The times and tokens that are stored. Most releases need none.
if not decimal then
  -- Lua's own conversions round numbers of this size. This one is slow, and a batch with many keys has the same few many times.
  local texts = KEYS[9] and {}
  function decimal(number)
    local text = texts and texts[number] or string.format('%.0f', number)
    if texts then
      texts[number] = text
    end
    return text
  end

  $include(clock)$

  -- Reserves `count` fencing tokens and returns the first. The clock carries them over a lost counter, and the counter
  -- over a clock that stepped back: it lives until a minute after the clock has passed it. If both happen at once,
  -- the floor does it. A caller that has moved the counter to the clock by itself gives the reply as `previous`.
  function reserve_tokens(count, previous)
    if previous == nil then
      previous = redis.pcall('SET', fence, count == '1' and clock or decimal(micros + count - 1), 'PX', '60000', 'GET')
    end
    local written = type(previous) ~= 'table' -- Redis 6.0 cannot do both in one command.
    previous = tonumber(written and previous or not written and call('GET', fence)) or 0
    if written and previous < micros and $TOKEN_FLOOR$ < micros then
      return micros
    end
    local first = math.max(previous + 1, micros, $TOKEN_FLOOR$)
    local last = first + count - 1
    call('SET', fence, decimal(last), 'PX', decimal((last - micros) / 1000 + 60000))
    return first
  end
end
