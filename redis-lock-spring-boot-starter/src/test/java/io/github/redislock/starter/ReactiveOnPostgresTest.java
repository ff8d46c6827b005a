package io.github.redislock.starter;

import org.junit.jupiter.api.Tag;

@Tag("thorough")
class ReactiveOnPostgresTest extends ReactiveCases {

    ReactiveOnPostgresTest() {
        super(Database.POSTGRESQL);
    }
}
