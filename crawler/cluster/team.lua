-- The workers of one crawl (team.py). This follows frontier.lua in one script.
--
--   workers        zset  names, by the time at which each is given up for dead
--   calls, replies hash  by worker, the number of its last call, and the reply
--   begun          set   workers that have accepted the plan
--   idle           set   workers with nothing to do as of meta.idle_at
--   leaving        set   workers that have begun to stop
--   pushed         list  what this round has taken from the start-URL list
--   open           set   origins that need no pause, which every worker may fetch
--   robots         hash  origin -> when its rules expire, or the worker that is fetching them
--   servers        hash  IP address -> when it is due
--   turns:SERVER   hash  worker -> its open requests, and the pause owed if it dies

local function is_live(worker) return on("workers", "ZSCORE", worker) end

local function dismiss(worker)
  op.release(worker, true)
  on("workers", "ZREM", worker)
  for _, name in ipairs({ "calls", "replies" }) do on(name, "HDEL", worker) end
  for _, name in ipairs({ "begun", "idle", "leaving" }) do on(name, "SREM", worker) end
  if on("meta", "HGET", "closer") == worker then on("meta", "HDEL", "closer") end
  bump("epoch")
end

local function dismiss_the_dead()
  for _, worker in ipairs(on("workers", "ZRANGEBYSCORE", "-inf", now)) do dismiss(worker) end
end

-- Whether the database is this folder's, as it becomes if it was nobody's.
function op.bind(folder, format)
  if on("meta", "HSETNX", "folder", folder) == 1 then on("meta", "HSET", "format", format) end
  return on("meta", "HGET", "folder") == folder
end

-- Returns how many others there are.
function op.join(worker, former, timeout)
  if former ~= "" then dismiss(former) end
  dismiss_the_dead()
  if former == "" and on("workers", "ZCARD") == 0 then
    for _, name in ipairs({ "robots", "open", "counts" }) do on(name, "UNLINK") end
    on("meta", "HDEL", "terms")
    on("meta", "HSET", "run", worker)
  end
  on("workers", "ZADD", now + timeout, worker)
  on("calls", "HSET", worker, 0)
  if former ~= "" then on("begun", "SADD", worker) end
  bump("epoch")
  return on("workers", "ZCARD") - 1
end

function op.agree(terms)
  on("meta", "HSETNX", "terms", terms)
  return on("meta", "HGET", "terms")
end

local function take_pushed(list)
  local kind = redis.call("TYPE", list).ok
  local taken = kind == "list" and redis.call("LPOP", list, 1000)
    or kind == "set" and redis.call("SPOP", list, 1000)
    or kind == "zset" and { redis.call("ZPOPMAX", list)[1] }
  if taken then
    on("pushed", "RPUSH", unpack(taken))
    bump("seeds")
    bump("epoch")
  end
end

-- If no beat came from anyone, Redis may have been out of reach. Half a timeout of that still
-- counts, or else a worker whose beats are slow would keep the dead alive for ever.
local function excuse_silence(timeout)
  local excused = now - meta("beat") - timeout / 2
  local workers = excused > 0 and on("workers", "ZRANGE", 0, -1, "WITHSCORES") or {}
  for at = 1, #workers, 2 do
    on("workers", "ZADD", "GT", math.min(workers[at + 1] + excused, now + timeout), workers[at])
  end
  on("meta", "HSET", "beat", now)
end

-- The crawl is over when every worker is idle, having seen all the news and all the others.
-- One of them is then the closer. The rest stay until it has finished, in case it dies.
function op.beat(own_round, epoch, news, idle, list, open, timeout)
  if own_round ~= round or not op.plan() then return false end
  excuse_silence(timeout)
  dismiss_the_dead()
  if on("meta", "HGET", "closer") == caller then on("meta", "HDEL", "closer") end
  local closing = on("meta", "HEXISTS", "closer") == 1
  if not closing then take_pushed(list) end

  local same_team, moment = epoch == meta("epoch"), meta("epoch") .. " " .. meta("news")
  if on("meta", "HGET", "idle_at") ~= moment then
    on("idle", "DEL")
    on("meta", "HSET", "idle_at", moment)
  end
  on("idle", idle and same_team and news == meta("news") and "SADD" or "SREM", caller)
  local closer = not closing and on("idle", "SCARD") == on("workers", "ZCARD")
  if closer then on("meta", "HSET", "closer", caller) end

  local woken, waits = {}, {}
  for at, origin in ipairs(on("waiting", "ZRANGEBYSCORE", same_team and news + 1 or 0, "+inf")) do
    woken[at] = { origin, on("open", "SISMEMBER", origin) }
  end
  for at, origin in ipairs(open) do waits[at] = wait_of("dues", origin) end
  return { meta("epoch"), meta("news"), on("workers", "ZRANGE", 0, -1), woken, waits, closer }
end

-- Whether the caller is the last to stop.
function op.retire()
  dismiss_the_dead()
  on("leaving", "SADD", caller)
  local closer = on("meta", "HGET", "closer") or caller
  return closer == caller and on("leaving", "SCARD") == on("workers", "ZCARD")
end

op.leave = dismiss

function op.open(origin)
  if on("open", "SADD", origin) == 1 then on("waiting", "ZADD", "XX", bump("news"), origin) end
end

function op.count(name, least)
  local count = math.max(tonumber(on("counts", "HGET", name) or 0) + 1, least)
  on("counts", "HSET", name, count)
  return count
end

-- The rules with the seconds left to them, or else whether the caller is the one to fetch them.
function op.robots(origin)
  local entry = on("robots", "HGET", origin) or "0"
  local fetcher = entry:match("^by (.*)")
  if not fetcher and tonumber(entry) > now then
    return { on("notes", "HGET", "robots " .. origin .. "/"), entry - now }
  end
  if fetcher and fetcher ~= caller and is_live(fetcher) then return false end
  on("robots", "HSET", origin, "by " .. caller)
  return true
end

function op.share_robots(origin, text, life)
  if text then op.save_note("robots " .. origin .. "/", text) end
  on("robots", "HSET", origin, now + life)
end

-- True if the caller may send a request now. Otherwise, the server's wait and the site's.
function op.enter(server, origin, gap, delay, limit, own_active)
  local turns, active, blocked = on("turns:" .. server, "HGETALL"), own_active, false
  for at = 1, #turns, 2 do
    local worker, count, awaiting, site, pause = turns[at], unpack(unpack_one(turns[at + 1]))
    if not is_live(worker) then
      on("turns:" .. server, "HDEL", worker)
      put_off("servers", server, gap)
      put_off("dues", site, pause)
    elseif worker ~= caller then
      active, blocked = active + count, blocked or awaiting
    end
  end
  local server_wait, site_wait = wait_of("servers", server), wait_of("dues", origin)
  if blocked or active >= limit then server_wait = math.max(server_wait, gap, 0.02) end
  if server_wait > 0 or site_wait > 0 then return { server_wait, site_wait } end
  on("turns:" .. server, "HSET", caller, pack({ own_active + 1, gap + delay > 0, origin, delay }))
  return true
end

function op.report(server, origin, server_wait, site_wait, active, awaiting)
  put_off("servers", server, server_wait)
  put_off("dues", origin, site_wait)
  local turn = on("turns:" .. server, "HGET", caller)
  if turn and (active > 0 or awaiting) then
    turn = unpack_one(turn)
    turn[1], turn[2] = active, awaiting
    on("turns:" .. server, "HSET", caller, pack(turn))
  else
    on("turns:" .. server, "HDEL", caller)
  end
end

-- ARGV: the operation, the worker or "", the number of its call, its timeout, the arguments.
-- A worker numbers its calls, so one that is sent twice runs once. If a number is missing, the
-- worker was given up for dead or Redis has lost writes; the reply is then nil.
if caller ~= "" then
  local last = tonumber(on("calls", "HGET", caller) or -2)
  if last == tonumber(ARGV[3]) then return on("replies", "HGET", caller) end
  if last + 1 ~= tonumber(ARGV[3]) then return false end
  on("workers", "ZADD", now + ARGV[4], caller)
end
local reply = pack({ op[ARGV[1]](unpack(unpack_one(ARGV[5]))) or false, meta("seeds") })
if caller ~= "" and is_live(caller) then
  on("calls", "HSET", caller, ARGV[3])
  on("replies", "HSET", caller, reply)
end
return reply
