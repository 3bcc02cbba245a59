-- The frontier (crawler/frontier/contract.py). Every key begins with "firkin:".
--
--   meta          hash  round, began, plan, size, and the counters that workers follow
--   rows          hash  key -> row, for pages and feeds
--   passing       hash  key -> row, for requests and sitemaps, which end with their round
--   sites         hash  origin -> its number          origins   hash  the reverse
--   current       set   the origins that have no row left to revisit in this round
--   queue:SITE    zset  waiting keys, by priority
--   waiting       zset  origins with a queue, by the value of meta.news when they got it
--   lease:WORKER  hash  key -> priority               lessees   set   those workers
--   held, outcomes, notes, delays, dues   hashes
--
-- A row is a MessagePack array. One from an earlier round is done, whatever its STATE says.
-- Lua has no 64-bit integers, so keys and versions are strings.
local SITE, STATE, ROUND, ROLE, DEPTH, ATTEMPTS, DUE, LASTMOD, PERIOD = 1, 2, 3, 4, 5, 6, 7, 8, 9
local FIRST_SEEN, CHECKED, CONTENT, VERSION, PATH, WAY, SITEMAP = 10, 11, 12, 13, 14, 15, 16
local REQUEST, HISTORY = 17, 18
local WAITING, DONE = 0, 1 -- any other state is the name of the worker that has the lease
local PASSING_ROLES = { [1] = true, [2] = true }
local UNKNOWN_VERSION = "?"

local pack, unpack_one = cmsgpack.pack, cmsgpack.unpack
local function on(key, command, ...) return redis.call(command, "firkin:" .. key, ...) end
local function meta(name) return tonumber(on("meta", "HGET", name) or 0) end
local function bump(name, by) return on("meta", "HINCRBY", name, by or 1) end

local clock = redis.call("TIME")
local now = clock[1] + clock[2] / 1e6
local round, caller = meta("round"), ARGV[2]
local op = {}

local function load(key)
  local packed = on("rows", "HGET", key) or on("passing", "HGET", key)
  return packed and unpack_one(packed)
end

local function save(key, row)
  on(PASSING_ROLES[row[ROLE]] and "passing" or "rows", "HSET", key, pack(row))
end

local function origin_of(row) return on("origins", "HGET", row[SITE]) end
local function is_waiting(row) return row[ROUND] == round and row[STATE] == WAITING end

local site_numbers = {}
local function site_number(origin)
  local number = site_numbers[origin] or tonumber(on("sites", "HGET", origin) or nil)
  if not number then
    number = bump("sites")
    on("sites", "HSET", origin, number)
    on("origins", "HSET", number, origin)
    on("current", "SADD", origin)
  end
  site_numbers[origin] = number
  return number
end

local announced = {}
local function enqueue(key, row, priority)
  local queue = "queue:" .. row[SITE]
  if not announced[queue] and on(queue, "EXISTS") == 0 then
    on("waiting", "ZADD", bump("news"), origin_of(row))
  end
  announced[queue] = true
  row[STATE], row[ROUND] = WAITING, round
  on(queue, "ZADD", -priority, key)
  save(key, row)
end

local function scan(hash, cursor, visit)
  local found = on(hash, "HSCAN", cursor, "COUNT", 1000)
  for at = 1, #found[2], 2 do visit(found[2][at], unpack_one(found[2][at + 1])) end
  return found[1]
end

local function forget_version(key)
  local row = load(key)
  row[VERSION] = UNKNOWN_VERSION
  save(key, row)
end

function op.begin(plan, began)
  local running = on("meta", "HGET", "plan")
  if running and running ~= plan and on("begun", "EXISTS") == 1 then return false end
  if caller ~= "" then on("begun", "SADD", caller) end
  if running == plan then return { true, meta("began"), round } end
  for _, worker in ipairs(on("lessees", "SMEMBERS")) do
    for _, key in ipairs(on("lease:" .. worker, "HKEYS")) do forget_version(key) end
    on("lease:" .. worker, "DEL")
  end
  for _, key in ipairs(on("held", "HKEYS")) do forget_version(key) end
  for _, origin in ipairs(on("waiting", "ZRANGE", 0, -1)) do
    on("queue:" .. site_number(origin), "UNLINK")
  end
  local of_the_round = "lessees held outcomes waiting passing current pushed robots open counts"
  for name in of_the_round:gmatch("%a+") do on(name, "UNLINK") end
  on("meta", "HSET", "plan", plan, "began", began, "size", 0)
  on("meta", "HDEL", "closer", "terms")
  return { false, began, bump("round") }
end

function op.finish() on("meta", "HDEL", "plan", "closer") end
function op.plan() return on("meta", "HGET", "plan") end
function op.size() return meta("size") end

-- A date is news if it is later than the last one listed or, with none, than the last fetch.
local function relist(row, new, began)
  if row[CHECKED] < began and new[LASTMOD] > (row[LASTMOD] > 0 and row[LASTMOD] or row[CHECKED]) then
    row[DUE] = 0
  elseif new[PERIOD] > 0 then
    row[DUE] = math.min(row[DUE], row[CHECKED] + new[PERIOD])
  end
  row[SITEMAP], row[LASTMOD] = new[SITEMAP], math.max(row[LASTMOD], new[LASTMOD])
  if new[PERIOD] > 0 then row[PERIOD] = new[PERIOD] end
end

function op.add(entries, horizon)
  local added, began = 0, meta("began")
  for _, entry in ipairs(entries) do
    local key, priority, new = unpack(entry)
    local row = load(key)
    if not row then
      new[SITE], added = site_number(new[SITE]), added + 1
      enqueue(key, new, priority)
    else
      if new[SITEMAP] ~= "" then relist(row, new, began) end
      local due = row[ROUND] < round and (row[DUE] <= horizon or new[DEPTH] == 0)
      if due or is_waiting(row) and row[DEPTH] > new[DEPTH] then
        row[ATTEMPTS], row[DEPTH], row[WAY], row[REQUEST] = 0, new[DEPTH], new[WAY], new[REQUEST]
        added = added + (due and 1 or 0)
        enqueue(key, row, priority)
      elseif new[SITEMAP] ~= "" then
        save(key, row)
      end
    end
  end
  bump("size", added)
end

-- Rows from another frontier, as they stand.
function op.adopt(entries)
  for _, entry in ipairs(entries) do
    local row = entry[3]
    row[SITE], row[STATE] = site_number(row[SITE]), DONE
    save(entry[1], row)
  end
end

function op.stale(origins)
  local stale = {}
  for _, origin in ipairs(origins) do
    if on("current", "SISMEMBER", origin) == 0 then stale[#stale + 1] = origin end
  end
  return stale
end

function op.revisit(priorities, horizon)
  for _, entry in ipairs(priorities) do
    local row = load(entry[1])
    if row[ROUND] < round and row[DUE] <= horizon then
      row[ATTEMPTS] = 0
      -- Stored pages go first, so that a limit on pages keeps to the same ones.
      enqueue(entry[1], row, entry[2] + row[CONTENT] / 2)
      bump("size")
    end
  end
end

function op.revisited(origins)
  for _, origin in ipairs(origins) do on("current", "SADD", origin) end
end

function op.promote(gains)
  for _, entry in ipairs(gains) do
    local row = load(entry[1])
    if row and is_waiting(row) then on("queue:" .. row[SITE], "ZINCRBY", -entry[2], entry[1]) end
  end
end

function op.lease(origin, limit, worker)
  if caller ~= "" then worker = caller end -- it may have had to take a new name on the way
  local queue, leased = "queue:" .. site_number(origin), {}
  local best = on(queue, "ZPOPMIN", limit)
  for at = 1, #best, 2 do
    local key, priority = best[at], -best[at + 1]
    local row = load(key)
    row[STATE] = worker
    save(key, row)
    on("lease:" .. worker, "HSET", key, priority)
    leased[#leased + 1] = { key, priority, row }
  end
  on("lessees", "SADD", worker)
  if on(queue, "EXISTS") == 0 then on("waiting", "ZREM", origin) end
  return leased
end

-- The row's priority, or false if the caller has lost the lease: then the row is fetched again.
local function end_lease(key, row)
  local worker = row and row[ROUND] == round and row[STATE]
  if type(worker) ~= "string" or (caller ~= "" and caller ~= worker) then return false end
  local priority = on("lease:" .. worker, "HGET", key)
  on("lease:" .. worker, "HDEL", key)
  return priority
end

function op.settle(outcomes, penalty)
  local done = 0
  for _, outcome in ipairs(outcomes) do
    local key, version, again, observed = unpack(outcome)
    local row = load(key)
    local priority = end_lease(key, row)
    if priority or on("held", "HDEL", key) == 1 then
      if observed then
        row[DUE], row[FIRST_SEEN], row[CHECKED], row[CONTENT], row[HISTORY] = unpack(observed)
      end
      if again and priority then
        row[ATTEMPTS] = row[ATTEMPTS] + 1
        enqueue(key, row, priority - penalty)
      else
        row[STATE], row[REQUEST], row[VERSION] = DONE, "", version
        save(key, row)
        if priority then done = done + 1 else on("outcomes", "HDEL", key) end
      end
    end
  end
  bump("size", 0 - done)
end

function op.hold(holds)
  for _, hold in ipairs(holds) do
    local key, row = hold[1], load(hold[1])
    if end_lease(key, row) then
      row[STATE], row[DUE] = DONE, 0
      save(key, row)
      on("held", "HSET", key, hold[2])
      on("outcomes", "HSET", key, hold[3])
      bump("size", -1)
    end
  end
end

function op.release(worker, stored)
  local leases = on("lease:" .. worker, "HGETALL")
  for at = 1, #leases, 2 do
    local row = load(leases[at])
    if stored then row[VERSION] = UNKNOWN_VERSION end
    enqueue(leases[at], row, tonumber(leases[at + 1]))
  end
  on("lease:" .. worker, "DEL")
  on("lessees", "SREM", worker)
end

function op.find(key)
  local row = load(key)
  return row and { origin_of(row), row }
end

function op.rows(hash, cursor)
  local rows = {}
  cursor = scan(hash, cursor, function(key, row) rows[#rows + 1] = { key, origin_of(row), row } end)
  return { cursor, rows }
end

function op.forget_versions(cursor)
  return scan("rows", cursor, function(key, row)
    if row[VERSION] ~= "" then forget_version(key) end
  end)
end

function op.read(key, command, ...) return on(key, command, ...) end

-- Waits go in and out as seconds from now, so that only this clock counts.
local function wait_of(hash, name) return tonumber(on(hash, "HGET", name) or 0) - now end

local function put_off(hash, name, wait)
  if wait > wait_of(hash, name) then on(hash, "HSET", name, now + wait) end
end

function op.pace(origin)
  local delay = on("delays", "HGET", origin)
  return delay and { tonumber(delay), wait_of("dues", origin) }
end

function op.save_paces(paces)
  for _, pace in ipairs(paces) do
    on("delays", "HSET", pace[1], pace[2])
    put_off("dues", pace[1], pace[3])
  end
end

function op.notes(prefix)
  local texts = {}
  for at, name in ipairs(on("note_names", "ZRANGEBYLEX", "[" .. prefix, "(" .. prefix .. "\255")) do
    texts[at] = on("notes", "HGET", name)
  end
  return texts
end

function op.save_note(name, text)
  if name:find("^seed ") and on("notes", "HGET", name) ~= text then bump("seeds") end
  on("note_names", "ZADD", 0, name)
  on("notes", "HSET", name, text)
end
