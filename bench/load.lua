-- Sends the request that is given, with each {n} a new number, and counts the replies that hold
-- a text that only a success has. Arguments: body, that text, then header names and values.
local threads, sent, body, expected, fixed = {}, 0
good, bad = 0, 0

function setup(thread) threads[#threads + 1] = thread end

function init(args)
  wrk.method, body, expected = "POST", args[1], args[2]
  for i = 3, #args, 2 do wrk.headers[args[i]] = args[i + 1] end
  if not body:find("{n}", 1, true) then fixed = wrk.format(nil, nil, nil, body) end
end

function request()
  sent = sent + 1
  return fixed or wrk.format(nil, nil, nil, (body:gsub("{n}", sent)))
end

function response(status, headers, reply)
  if status == 200 and reply:find(expected, 1, true) then good = good + 1 else bad = bad + 1 end
end

function done(summary, latency)
  local errors = summary.errors.read + summary.errors.write + summary.errors.timeout
  print(string.format("RESULT %d %d %d %d", threads[1]:get("good"), threads[1]:get("bad") + errors,
    summary.duration, latency:percentile(99)))
end
