package io.github.redislock.contract;

import static io.github.redislock.testkit.Conditions.eventually;
import static io.github.redislock.testkit.Conditions.throughout;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.redislock.SharedLeadership;
import io.github.redislock.support.Workers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

interface SharedLeadershipContract extends Fleet {

    @Test
    default void keysAreSpreadEvenlyAndAsFewMoveAsCan() {
        String group = key();
        List<String> keys =
                IntStream.range(0, 11).mapToObj(number -> group + " " + number).toList();
        Workers work = new Workers();

        try (SharedLeadership first = a().leadEvenly(group, keys, work)) {
            work.awaitEven(keys, first);
            try (SharedLeadership second = b().leadEvenly(group, keys, work)) {
                work.awaitEven(keys, first, second);
                assertThat(work.starts()).isEqualTo(11 + 5);

                SharedLeadership third = c().leadEvenly(group, keys, work);
                work.awaitEven(keys, first, second, third);
                assertThat(work.starts()).isEqualTo(16 + 3);

                first.close();
                work.awaitEven(keys, second, third);
                assertThat(work.starts()).isEqualTo(19 + 4);
                assertThat(first.keys()).isEmpty();
                third.close();
            }
        }
        assertThat(work.overlaps).isEmpty();
    }

    @Test
    default void aKeyMovesOnlyOnceItsWorkHasEnded() {
        String group = key();
        List<String> keys = List.of(key(), key());
        CompletableFuture<Void> mayEnd = new CompletableFuture<>();

        try (SharedLeadership stubborn = a().leadEvenly(group, keys, lease -> mayEnd.join())) {
            eventually(() -> stubborn.keys().size() == 2);
            try (SharedLeadership newcomer = b().leadEvenly(group, keys, new Workers())) {
                eventually(() -> stubborn.keys().size() == 1);
                throughout(ofMillis(700), () -> newcomer.keys().isEmpty());

                mayEnd.complete(null);
                eventually(() -> newcomer.keys().size() == 1);
            }
        }
    }

    @Test
    default void workThatLosesItsKeyIsInterruptedAndWorkThatEndsRunsAgain() {
        String key = key();
        Workers work = new Workers();
        AtomicInteger calls = new AtomicInteger();

        try (SharedLeadership only = a().leadEvenly(key(), List.of(key), lease -> {
            if (calls.incrementAndGet() > 1) {
                work.run(lease);
            }
        })) {
            eventually(() -> work.starts() == 1);
            b().admin().forceRelease(key);

            eventually(() -> work.starts() == 2 && only.keys().contains(key));
        }
        assertThat(work.overlaps).isEmpty();
    }

    @Test
    default void aBadGroupOrKeyListIsRefused() {
        List<String> tooMany =
                IntStream.range(0, 1001).mapToObj(Integer::toString).toList();

        assertThatThrownBy(() -> a().leadEvenly("", List.of("k"), lease -> {})).hasMessageContaining("group");
        assertThatThrownBy(() -> a().leadEvenly("g", List.of(), lease -> {})).hasMessageContaining("keys");
        assertThatThrownBy(() -> a().leadEvenly("g", List.of("k", " "), lease -> {}))
                .hasMessageContaining("keys");
        assertThatThrownBy(() -> a().leadEvenly("g", tooMany, lease -> {})).hasMessageContaining("1000");
    }
}
