struct queue {
    char tag;
#ifndef NDEBUG
    long checks;
#endif
    int length;
};
