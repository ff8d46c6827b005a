-- The member list. It is one sorted set, so that an eviction takes all of it or nothing. A member's name starts with
-- its grace. Each entry is a letter and a name, and each letter has scores of its own:
--   l  it left in good order: minus the time
--   c  it is expected at the roll call: 0, or 1 once it has answered
--   e  not a name but the epoch, to show that the list is whole: 2
--   a  the version of the list that it has acknowledged, plus 3
--   h  the time at which it was last heard
local UNANSWERED, ANSWERED, STAMP, ACKNOWLEDGED, HEARD = 0, 1, 2, 3, 100000000000

local function names_between(least, most, limit)
  local names = call('ZRANGEBYSCORE', members, decimal(least), most and decimal(most) or '+inf', 'LIMIT', 0, limit or -1)
  for i, entry in ipairs(names) do
    names[i] = entry:sub(2)
  end
  return names
end

local function grace_of(name)
  return tonumber(name:match('^%d+'))
end

-- Returns whether the name is new.
local function enrol(name)
  call('ZADD', members, 'NX', ACKNOWLEDGED, 'a' .. name)
  return call('ZADD', members, decimal(now), 'h' .. name) == 1
end

local function strike(name)
  return call('ZREM', members, 'h' .. name, 'a' .. name) > 0
end

local function has_left(name)
  return call('ZSCORE', members, 'l' .. name)
end

-- Strikes those whose session has ended, and returns whether there were any. One of them may have moved to another
-- server just in time, so its name stays for as long as anybody can go on believing this one.
local function strike_the_silent()
  local any = false
  for _, name in ipairs(names_between(HEARD, now - GRACE - BELIEF)) do
    if tonumber(call('ZSCORE', members, 'h' .. name)) <= now - grace_of(name) - BELIEF then
      any = strike(name)
    end
  end
  return any
end

-- Rule 2. Returns how far the others have acknowledged the version.
local function acknowledgement(version, me)
  local result = BY_ALL
  for _, name in ipairs(names_between(ACKNOWLEDGED, ACKNOWLEDGED + version - 1)) do
    if name ~= me then
      if tonumber(call('ZSCORE', members, 'h' .. name)) > now - GRACE then
        return NOT_YET
      end
      result = UNLESS_SILENT
    end
  end
  return result
end
