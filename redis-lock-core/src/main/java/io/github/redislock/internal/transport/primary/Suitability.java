package io.github.redislock.internal.transport.primary;

import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Refuses a server on which a lock could never work, or could never be kept to one holder. */
final class Suitability {

    private static final Pattern TOO_OLD = Pattern.compile("[1-5]\\.");
    private static final Pattern FORBIDDEN_TO_SCRIPTS = Pattern.compile("not allowed from script|bad lua script");

    /** By how INFO shows it. Each of them settles conflicting writes afterwards, which is too late for a lock. */
    private static final Map<String, String> SEVERAL_PRIMARIES = Map.of(
            "role:active", "an active-replica",
            "crdt_", "an Active-Active database",
            "upstash_version", "Upstash");

    private Suitability() {}

    /** Takes the reply of identify.lua. It blocks if the server has to be asked for more. */
    static void check(Reply identified, Questions server) {
        if (identified.error() != null) {
            if (FORBIDDEN_TO_SCRIPTS.matcher(identified.error()).find()) {
                throw new UnsuitableServerException(
                        "it limits what a script may do, and locks need scripts that can read "
                                + "the time and work out their own keys: " + identified.error());
            }
            return;
        } else if (TOO_OLD.matcher(identified.text(6)).lookingAt()) {
            throw new UnsuitableServerException("it is Redis " + identified.text(6) + ", and locks need 6.0 or later");
        }
        // Only then is a client sure to be allowed more than a script. A proxy might hang up on the question.
        String info = FORBIDDEN_TO_SCRIPTS.matcher(identified.text(7)).find()
                ? Stream.of("server", "replication", "crdt")
                        .map(section -> server.ask(Request.of("INFO", section)))
                        .flatMap(reply -> reply.values().stream())
                        .map(Reply::asText)
                        .collect(Collectors.joining("\n"))
                : identified.text(7);
        SEVERAL_PRIMARIES.forEach((sign, product) -> {
            if (info.contains(sign)) {
                throw new UnsuitableServerException(
                        "it is " + product + ", where several primaries can accept the same "
                                + "key, and so grant the same lock. Give locks a Redis that has one primary");
            }
        });
    }
}
