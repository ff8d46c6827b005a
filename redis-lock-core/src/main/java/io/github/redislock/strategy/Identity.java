package io.github.redislock.strategy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.github.redislock.LockAdmin.Party;
import io.github.redislock.LockSettings;
import io.github.redislock.engine.Kind;
import java.lang.management.ManagementFactory;
import java.security.SecureRandom;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How this process names itself in Redis: {@code rl1|application|pid@host|random}. An owner id adds a bar and a
 * sequence number, so operators can see who holds a lock at no extra cost.
 */
final class Identity {

    private static final Pattern PARTY = Pattern.compile("rl1\\|([^|]*)\\|(\\d{1,18})@([^|]*)\\|");

    final String channelPrefix;
    final String channel;

    private final String process;
    private final Map<Kind, byte[]> queueEntries;
    private final AtomicLong sequence = new AtomicLong();

    Identity(LockSettings settings) {
        this.process = String.join(
                "|",
                "rl1",
                settings.applicationName().replace('|', '_'),
                ManagementFactory.getRuntimeMXBean().getName(),
                Long.toUnsignedString(new SecureRandom().nextLong(), 36));
        this.channelPrefix = settings.keyPrefix() + "wake:";
        this.channel = channelPrefix + process;
        this.queueEntries = Map.of(
                Kind.MUTEX,
                ('m' + channel).getBytes(UTF_8),
                Kind.SHARED,
                ('r' + channel).getBytes(UTF_8),
                Kind.SEMAPHORE,
                ('p' + channel).getBytes(UTF_8));
    }

    String newOwner() {
        return process + '|' + sequence.incrementAndGet();
    }

    byte[] queueEntry(Kind kind) {
        return requireNonNull(queueEntries.get(kind));
    }

    /** Reads the process out of an owner id or a queue entry. */
    static Party party(String id) {
        Matcher match = PARTY.matcher(id);
        return match.find()
                ? new Party(match.group(1), match.group(3), Long.parseLong(match.group(2)))
                : new Party("unknown", "unknown", 0);
    }
}
