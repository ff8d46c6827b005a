package io.github.redislock.starter;

class ReactiveOnPostgresTest extends ReactiveCases {

    ReactiveOnPostgresTest() {
        super(Database.POSTGRESQL);
    }
}
