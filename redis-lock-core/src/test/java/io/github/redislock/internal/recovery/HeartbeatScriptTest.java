package io.github.redislock.internal.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.internal.recovery.Heartbeat.Standing;
import io.github.redislock.internal.recovery.ServerState.Eviction;
import io.github.redislock.internal.transport.primary.ServerScripts;
import io.github.redislock.testkit.RedisServer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Sends the same random heartbeats to the simulation's model and to the real script, so that the two cannot drift. */
class HeartbeatScriptTest {

    private static final List<String> NAMES = List.of("10000 a", "10000 b", "10000 c", "16000 d", "10000! e");

    /** Takes the answers to TIME, INFO and CLUSTER NODES from the first arguments. */
    private static final String STUBS = """
            local real, stubs, ARGV = redis, ARGV, {unpack(ARGV, 5)}
            local function stubbed(run)
              return function(command, ...)
                return command == 'TIME' and {stubs[1], stubs[2]} or command == 'INFO' and stubs[3]
                  or command == 'CLUSTER' and stubs[4] or run(command, ...)
              end
            end
            local redis = {call = stubbed(real.call), pcall = stubbed(real.pcall), error_reply = real.error_reply, sha1hex = real.sha1hex}
            """;

    private final Set<Cause> causes = EnumSet.noneOf(Cause.class);
    private final Set<ServerState.Acknowledged> acknowledgements = EnumSet.noneOf(ServerState.Acknowledged.class);

    @Test
    void theModelAnswersAsTheScriptDoes() {
        try (RedisServer redis = RedisServer.start()) {
            Object heartbeat = redis.call("SCRIPT", "LOAD", script("server", "slots", "members", "sweep", "heartbeat"));
            Object leave = redis.call("SCRIPT", "LOAD", script("server", "members", "leave"));
            for (long seed = 0; seed < Long.getLong("simulation.comparisons", 60); seed++) {
                redis.call("FLUSHALL");
                Comparison comparison = new Comparison(redis, heartbeat, leave, seed);
                for (int step = 0; step < 100; step++) {
                    comparison.step("seed " + seed + ", step " + step);
                }
            }
        }

        assertThat(causes).containsAll(EnumSet.complementOf(EnumSet.of(Cause.UNKNOWN)));
        assertThat(acknowledgements).containsExactly(ServerState.Acknowledged.values());
    }

    private static String script(String... parts) {
        return STUBS + ServerScripts.source(parts);
    }

    /** One series of steps, each made on both sides. */
    private final class Comparison implements HeartbeatScript.Observer {

        private final RedisServer redis;
        private final Object heartbeatScript;
        private final Object leaveScript;
        private final Timeline time;
        private final boolean cluster;
        private final boolean anonymous;
        private final List<String> names;
        private final SlotData[] data = SimulatedServer.noData(1);
        private SimulatedServer server;

        Comparison(RedisServer redis, Object heartbeatScript, Object leaveScript, long seed) {
            this.redis = redis;
            this.heartbeatScript = heartbeatScript;
            this.leaveScript = leaveScript;
            this.time = new Timeline(seed, null);
            this.cluster = time.chance(0.5);
            this.anonymous = time.chance(0.2);
            this.names = NAMES.subList(0, time.between(2, NAMES.size()));
            replaceTheServer();
        }

        void step(String where) {
            time.now += time.chance(0.03) ? -time.between(0, 5000) : time.between(1, time.oneOf(100, 100, 1000, 8000));
            SlotData home = data[0];
            switch (time.between(0, 70)) {
                case 0 -> replaceTheServer();
                case 1 -> evict(true, true, true);
                case 2 -> evict(time.chance(0.5), time.chance(0.5), time.chance(0.5));
                case 3 -> server.eviction = anonymous ? Eviction.ANY_KEY : time.oneOf(List.of(Eviction.values()));
                case 4, 5, 6, 7 -> server.slots = time.between(0, 255);
                case 8, 9 -> server.migrating = server.slots & time.between(0, 255) & time.between(0, 255);
                case 10 -> {
                    String name = time.oneOf(names);
                    home.members.leave(name, home.record, server.time());
                    evaluate(leaveScript, 0, List.of(name));
                }
                default -> compare(anyHeartbeat(home.record), where);
            }
        }

        private void replaceTheServer() {
            server = new SimulatedServer(time, 0, 0, cluster, anonymous, data);
            server.eviction = anonymous ? Eviction.ANY_KEY : time.oneOf(List.of(Eviction.values()));
            server.slots = time.between(0, 255);
        }

        private void evict(boolean record, boolean list, boolean ledger) {
            server.evictions += time.between(0, 1);
            server.evict(record, list, ledger);
            redis.call("DEL", record ? "record" : "", list ? "members" : "", ledger ? "ledger" : "");
        }

        private Heartbeat anyHeartbeat(SlotData.RecoveryRecord record) {
            Set<String> copy = new HashSet<>(names);
            copy.removeIf(name -> time.chance(0.4));
            List<Cause> doubts = List.of(Cause.CLOCK, Cause.ANONYMOUS, Cause.RECORD_MOVED, Cause.MISSED);
            return Heartbeat.builder()
                    .member(time.oneOf(names))
                    .slots(Masks.slots(!cluster ? 255 : time.chance(0.8) ? server.slots : time.between(0, 255)))
                    .believed(time.chance(0.9))
                    .deadline(server.time() + time.between(-1, 30))
                    .epoch(time.chance(0.8) ? record.epoch : time.between(0, 1))
                    .standing(time.oneOf(List.of(Standing.values())))
                    .age(time.oneOf(0, 4000, 60_000))
                    .doubt(time.chance(0.02) ? time.oneOf(doubts) : null)
                    .evictions(time.chance(0.5) ? server.evictions : -1)
                    .version(Math.max(0, record.version - time.oneOf(0, 0, 0, 1)))
                    .awaits(time.between(0, (int) record.version))
                    .answer(time.chance(0.7) ? record.call : time.between(0, 1))
                    .names(copy)
                    .complete(time.chance(0.5))
                    .refill(time.chance(0.05))
                    .tokenFloor(time.between(0, 1000))
                    .build();
        }

        private void compare(Heartbeat sent, String where) {
            long epochBefore = data[0].record.epoch;
            ServerState state = new HeartbeatScript(server, 0, sent, EnumSet.allOf(ServerRule.class), this).run();
            // A new roll call is named by the microsecond, so the script must be shown the one that the model read.
            long named = data[0].record.epoch != epochBefore ? data[0].record.epoch : data[0].record.call;
            List<String> reply = evaluate(heartbeatScript, named % 1000, arguments(sent));

            if (state == null) {
                assertThat(reply).as(where).containsExactly(Long.toString(server.time()));
                return;
            }
            causes.add(state.cause());
            acknowledgements.add(state.acknowledged());
            List<String> fields = fields(state);
            assertThat(reply.subList(0, fields.size())).as(where).isEqualTo(fields);
            assertThat(reply.subList(fields.size(), reply.size()))
                    .as(where)
                    .containsExactlyInAnyOrderElementsOf(state.members());
        }

        private List<Object> arguments(Heartbeat sent) {
            List<Object> arguments = new ArrayList<>(List.of(
                    sent.deadline(),
                    server.id,
                    cluster ? "abc" : "",
                    "",
                    sent.member(),
                    Slots.format(sent.slots()),
                    sent.epoch(),
                    sent.standing(),
                    sent.age(),
                    sent.doubt() == null ? "" : sent.doubt(),
                    sent.evictions(),
                    sent.version(),
                    sent.awaits(),
                    sent.answer(),
                    sent.complete() ? 1 : 0,
                    sent.refill() ? 1 : 0,
                    sent.tokenFloor(),
                    sent.believed() ? 1 : 0));
            arguments.addAll(sent.names());
            return arguments;
        }

        private List<String> fields(ServerState state) {
            return Stream.<Object>of(
                            state.time(),
                            state.epoch(),
                            state.recovering() ? 1 : 0,
                            state.call(),
                            state.cause(),
                            state.began(),
                            state.until(),
                            state.ended(),
                            Slots.format(state.open()),
                            Slots.format(state.calling()),
                            state.answered() ? 1 : 0,
                            String.join("\n", state.absent()),
                            state.version(),
                            codeOf(state.acknowledged()),
                            codeOf(state.eviction()),
                            state.evictions(),
                            state.tokenFloor(),
                            state.lone() ? 1 : 0)
                    .map(Object::toString)
                    .toList();
        }

        private List<String> evaluate(Object script, long micros, List<Object> arguments) {
            List<Object> command =
                    new ArrayList<>(List.of("EVALSHA", script, 4, "record", "members", "ledger", "index"));
            command.addAll(List.of(server.time() / 1000, server.time() % 1000 * 1000 + micros, info(), nodes()));
            command.addAll(arguments);
            return ((List<?>) redis.call(command.toArray()))
                    .stream().map(Object::toString).toList();
        }

        private String info() {
            String policy = List.of("noeviction", "volatile-lru", "allkeys-lru").get(codeOf(server.eviction));
            String fields = "\r\nrun_id:" + server.id + "\r\nmaxmemory:1\r\nmaxmemory_policy:" + policy;
            return anonymous ? "" : fields + "\r\nevicted_keys:" + server.evictions + "\r\n";
        }

        private String nodes() {
            StringBuilder line = new StringBuilder("def :2@3 master - 0 0 1 connected 8-16383\n");
            line.append("abc :0@1 myself,master - 0 0 2 connected");
            for (String range : Slots.format(Masks.slots(server.slots)).split(",", -1)) {
                line.append(range.isEmpty() ? "" : " " + range.replaceAll("^(\\d)-\\1$", "$1"));
            }
            Masks.slots(server.migrating).stream().forEach(slot -> line.append(" [" + slot + "->-def]"));
            return line + " [9-<-def]\n";
        }

        @Override
        public void recoveryBegan(SimulatedServer ignored) {}

        @Override
        public void rollCallEnds(SimulatedServer ignored, SlotData home) {}
    }

    /** The script gives these as numbers, in the order in which they are declared. */
    private static <E extends Enum<E>> int codeOf(E value) {
        return List.of(value.getDeclaringClass().getEnumConstants()).indexOf(value);
    }
}
