package io.github.redislock.internal.trust;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How long a new process waits. Real servers in tests are all on loopback, where the wait is cut short. */
class NewcomerTest {

    private static final long NOW = 1_800_000_000_000L;

    @ParameterizedTest
    @CsvSource({
        "0, false, '', NONE, 0, 11000",
        "4000, false, '', NONE, 0, 7000",
        "11000, false, '', EXPIRING_KEYS, 0, 0",
        "3600000, false, promoted, NONE, 0, 11000",
        "3600000, false, '', ANY_KEY, 0, 11000",
        "3600000, false, '', NONE, 900, 0",
        "3600000, false, '', NONE, 1100, 11000",
        "0, true, '', NONE, 0, 1000",
        "11000, true, '', NONE, 0, 0"
    })
    void itWaitsUnlessTheServerCanHaveForgottenNothing(
            long age, boolean loopback, String formerHistory, Look.Eviction eviction, long clockAhead, long wait) {
        ServerTrust trust = new ServerTrust(Timing.of(10_000, 10_000));
        Survey.SurveyBuilder survey = Survey.builder()
                .server("run")
                .age(age)
                .history("history")
                .formerHistory(formerHistory)
                .loopback(loopback)
                .wallTime(NOW - clockAhead);

        ServerTrust.Step first = trust.examine(
                survey.look(new Look(0, 0, NOW, null, eviction, 0, List.of())).build(), "epoch");
        Witness written = ((ServerTrust.Write) first).witness();
        survey.look(new Look(0, 0, NOW, written, eviction, 0, List.of())).hasLedger(written.ledger());

        assertThat(trust.examine(survey.build(), "unused")).isEqualTo(ServerTrust.Plain.PROCEED);
        assertThat(trust.graceLeft(0)).isBetween(wait, wait + 2);
        assertThat(Witness.parse(written.text() + " a-later-field")).isEqualTo(written);
    }
}
