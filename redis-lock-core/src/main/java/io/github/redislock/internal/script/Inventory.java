package io.github.redislock.internal.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.redislock.LockAdmin.HeldLock;
import io.github.redislock.LockAdmin.Listing;
import io.github.redislock.LockAdmin.Party;
import io.github.redislock.internal.engine.Arguments;
import io.github.redislock.internal.engine.Futures;
import io.github.redislock.internal.script.Protocol.Step;
import io.github.redislock.internal.transport.KeyNames;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;

/** An operator's view of the locks in Redis. */
@Slf4j
@RequiredArgsConstructor
final class Inventory {

    private static final int MAX_LISTED = 1000;

    private final Connections connections;
    private final LockScript script;
    private final KeyNames names;
    private final Identity identity;

    Listing list(int limit) {
        if (limit < 1 || limit > MAX_LISTED) {
            throw new IllegalArgumentException("limit must be from 1 to " + MAX_LISTED + ", but is " + limit);
        }
        Map<String, HeldLock> found = new TreeMap<>();
        boolean complete = connections.gateway().scan(names.pattern(), page -> {
            List<CompletableFuture<Optional<HeldLock>>> answers = page.stream()
                    .flatMap(key -> names.nameIn(key).stream())
                    .map(this::ask)
                    .toList();
            answers.forEach(answer -> Futures.join(answer).ifPresent(lock -> found.put(lock.key(), lock)));
            return found.size() <= limit;
        });
        return new Listing(found.values().stream().limit(limit).toList(), !complete);
    }

    Optional<HeldLock> describe(String key) {
        return Futures.join(ask(Arguments.text("key", key)));
    }

    boolean forceRelease(String key) {
        boolean released = LockScript.succeeded(
                Futures.join(script.run(Step.FORCE_RELEASE, Arguments.text("key", key), identity.channelPrefix)));
        if (released) {
            log.warn("Lock '{}' was released by force", key);
        }
        return released;
    }

    private CompletableFuture<Optional<HeldLock>> ask(String key) {
        return script.run(Step.DESCRIBE, key).thenApply(results -> {
            if (!LockScript.succeeded(results)) {
                return Optional.empty();
            }
            long permits = LockScript.number(results, 2);
            String kind = permits < 0 ? "mutex" : permits == 0 ? "shared" : "semaphore";
            return Optional.of(new HeldLock(
                    key, kind, LockScript.number(results, 1), parties(results.get(3)), parties(results.get(4))));
        });
    }

    private static List<Party> parties(Object ids) {
        return ((List<?>) ids)
                .stream()
                        .map(id -> Identity.party(new String((byte[]) id, UTF_8)))
                        .toList();
    }
}
