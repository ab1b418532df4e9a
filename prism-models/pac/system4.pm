// 64 states and 204 transitions, the size of system 4 of Bazille et al., who do not give theirs.
// Two queues in a row. While one is full, an operator may empty both.
dtmc

const int N = 7;

formula full = first=N | second=N;
formula flush = full ? 0.1 : 0;

module queues
  first : [0..N] init 0;
  second : [0..N] init 0;

  // A step that is blocked changes nothing.
  [] true -> 0.4*(1-flush) : (first'=min(first+1, N))
           + 0.3*(1-flush) : (first'=(first>0 & second<N ? first-1 : first))
                           & (second'=(first>0 & second<N ? second+1 : second))
           + 0.3*(1-flush) : (second'=max(second-1, 0))
           + flush : (first'=0) & (second'=0);
endmodule

label "start" = first=0 & second=0;
label "failed" = full;
