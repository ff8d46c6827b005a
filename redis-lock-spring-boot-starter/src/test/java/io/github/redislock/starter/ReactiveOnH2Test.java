package io.github.redislock.starter;

class ReactiveOnH2Test extends ReactiveCases {

    ReactiveOnH2Test() {
        super(Database.H2);
    }
}
