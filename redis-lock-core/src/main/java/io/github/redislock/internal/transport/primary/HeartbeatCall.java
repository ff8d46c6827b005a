package io.github.redislock.internal.transport.primary;

import io.github.redislock.internal.recovery.Cause;
import io.github.redislock.internal.recovery.Heartbeat;
import io.github.redislock.internal.recovery.ServerState;
import io.github.redislock.internal.recovery.ServerState.Acknowledged;
import io.github.redislock.internal.recovery.ServerState.Eviction;
import io.github.redislock.internal.recovery.Slots;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A heartbeat as heartbeat.lua reads it, and that script's reply. */
final class HeartbeatCall {

    private static final int FIRST_MEMBER = 18;

    // The script knows each by its place here, and stores an eviction so.
    static final List<Acknowledged> ACKNOWLEDGED =
            List.of(Acknowledged.NOT_YET, Acknowledged.UNLESS_SILENT, Acknowledged.BY_ALL);
    static final List<Eviction> EVICTION = List.of(Eviction.NO_EVICTION, Eviction.EXPIRING_KEYS, Eviction.ANY_KEY);

    private HeartbeatCall() {}

    static Request request(PrimaryConnection primary, Heartbeat heartbeat, boolean withText) {
        Stream<Object> fields = Stream.of(
                heartbeat.deadline(),
                primary.identity.id(),
                primary.node,
                primary.layout == Layout.PROXY ? primary.backends.ids() : "",
                heartbeat.member(),
                Slots.format(heartbeat.slots()),
                heartbeat.epoch(),
                heartbeat.standing(),
                heartbeat.age(),
                Objects.toString(heartbeat.doubt(), ""),
                heartbeat.evictions(),
                heartbeat.version(),
                heartbeat.awaits(),
                heartbeat.answer(),
                heartbeat.complete() ? 1 : 0,
                heartbeat.refill() ? 1 : 0,
                heartbeat.tokenFloor(),
                heartbeat.believed() ? 1 : 0);
        return ServerScripts.HEARTBEAT.call(
                withText,
                primary.recoveryKeys(),
                Stream.concat(fields, heartbeat.names().stream())
                        .map(Request::bytes)
                        .toList());
    }

    /** Tells whether it did nothing, so that the reply has only the server's time. */
    static boolean wasIgnored(Reply reply) {
        return reply.values().size() == 1;
    }

    static ServerState state(Reply reply) {
        return ServerState.builder()
                .time(reply.number(0))
                .epoch(reply.number(1))
                .recovering(reply.number(2) == 1)
                .call(reply.number(3))
                .cause(Cause.named(reply.text(4)))
                .began(reply.number(5))
                .until(reply.number(6))
                .ended(reply.number(7))
                .open(Slots.parse(reply.text(8)))
                .calling(Slots.parse(reply.text(9)))
                .answered(reply.number(10) == 1)
                .absent(reply.text(11).lines().toList())
                .version(reply.number(12))
                .acknowledged(ACKNOWLEDGED.get((int) reply.number(13)))
                .eviction(EVICTION.get((int) reply.number(14)))
                .evictions(reply.number(15))
                .tokenFloor(reply.number(16))
                .lone(reply.number(17) == 1)
                .members(reply.values().stream()
                        .skip(FIRST_MEMBER)
                        .map(Reply::asText)
                        .collect(Collectors.toSet()))
                .build();
    }
}
