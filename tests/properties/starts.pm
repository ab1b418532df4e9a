// A fair walk between two walls, which may start anywhere between them.
dtmc

module walk
  x : [0..4];
  [] x>0 & x<4 -> 0.5:(x'=x-1) + 0.5:(x'=x+1);
endmodule

init x>0 & x<4 endinit
